"""The two embedded datasets: labels that are the same on every machine, and frames drawn on demand."""

from megc_bench.datasets.labels import Clip, Footage, RecognitionLabels, SpottingLabels, Video
from megc_bench.synthetic.scene import Action, Dice, Expression, Scene, random_expressions

# Each emotion's actions, with their usual share of the full reach. Neighbouring emotions share some.
EMOTIONS = {
    "anger": {"brow-lower": 1.0, "lip-press": 0.7, "cheek-raise": 0.2},
    "disgust": {"nose-wrinkle": 0.9, "lip-raise": 0.6, "brow-lower": 0.6, "cheek-raise": 0.3},
    "fear": {"inner-brow-raise": 0.8, "lip-stretch": 0.8, "eye-widen": 0.3, "jaw-drop": 0.4},
    "happiness": {"smile": 1.3, "cheek-raise": 0.6, "lip-stretch": 0.3},
    "sadness": {"inner-brow-raise": 0.7, "corner-lower": 0.8, "brow-lower": 0.4, "lip-press": 0.3},
    "surprise": {"brow-raise": 1.0, "jaw-drop": 1.0, "eye-widen": 0.3},
}
_ACTIONS = sorted({name for actions in EMOTIONS.values() for name in actions})


def long_labels(
    *,
    videos: int = 6,
    seconds: float = 20.0,
    fps: float = 30.0,
    seed: int = 0,
    size: tuple[int, int] = (400, 360),
) -> SpottingLabels:
    """`synthetic-long`: one video a drawn face, with macro- and micro-expressions."""
    frames = round(seconds * fps)
    made = []
    for number in range(1, videos + 1):
        own = Dice("long", seed, number).below(2**31)
        scene = Scene(own, frames, fps, random_expressions(frames, fps, own), own, size)
        intervals = tuple(expression.interval for expression in scene.expressions)
        footage = Footage(fps=fps, scene=scene)
        made.append(Video(f"drawn-{number:02d}", f"face-{number:02d}", intervals, frames, footage))
    return SpottingLabels("synthetic-long", tuple(made), fps, source="built in")


def clip_labels(
    *,
    subjects: int = 12,
    takes: int = 1,
    seconds: float = 0.6,
    fps: float = 30.0,
    seed: int = 0,
    size: tuple[int, int] = (320, 288),
) -> RecognitionLabels:
    """`synthetic-clips`: each drawn face shows six emotions `takes` times, from rest past the apex."""
    frames = max(2, round(seconds * fps))
    clips = []
    for number in range(1, subjects + 1):
        person = Dice("clips", seed, number)
        face = person.below(2**31)
        habits = {name: person.between(0.5, 1.3) for name in _ACTIONS}
        for take in range(takes):
            for place, emotion in enumerate(EMOTIONS):
                dice = Dice("clip", face, emotion, take)
                apex = max(2, round(frames * dice.between(0.7, 1.0)))
                expression = Expression("macro", 2, apex, 2 * frames, _performance(emotion, habits, dice))
                scene = Scene(face, frames, fps, (expression,), dice.below(2**31), size)
                name = f"take-{take * len(EMOTIONS) + place + 1:02d}"
                footage = Footage(fps=fps, scene=scene)
                clips.append(Clip(f"face-{number:02d}", name, emotion, apex=apex, footage=footage))
    return RecognitionLabels("synthetic-clips", tuple(clips), tuple(EMOTIONS), source="built in")


def _performance(emotion: str, habits: dict[str, float], dice: Dice) -> tuple[Action, ...]:
    """An emotion as one person shows it once: some actions are faint, and one does not belong."""
    reach = dice.between(0.04, 0.075)
    actions = [
        Action(name, reach * share * habits[name] * (0.2 if dice.chance(0.15) else dice.between(0.7, 1.1)))
        for name, share in EMOTIONS[emotion].items()
    ]
    return (*actions, Action(_ACTIONS[dice.below(len(_ACTIONS))], reach * dice.between(0.1, 0.5)))
