"""Frames from a video file.

Headers lie about length, and seeking by time is approximate. So the file's packets are listed once,
each with the frame that it holds, and every decoded frame is identified by its packet.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import NDArray

from megc_bench.errors import FootageError
from megc_bench.vision.frames import Frames, Grey
from megc_bench.vision.pictures import grey, quarter_turns, stamp

_ONE_FRAME_A_PACKET = {"h264", "hevc", "mpeg4", "vp9", "av1", "ffv1"}
_PLACEHOLDER_BYTES = 8  # an MPEG-4 packet this small codes no picture
_STATE_THEIR_DURATION = {"matroska,webm", "flv"}  # MP4 indexes every frame, and the rest only estimate
_HOLE_BYTES = 256  # more than Matroska puts between two packets


class _Packet(NamedTuple):
    shown: int | None
    decoded: int | None
    position: int | None
    size: int
    key: bool
    hidden: bool


class _Keyframe(NamedTuple):
    frame: int
    packet: int
    position: int
    time: int


class VideoFile(Frames):
    """Upright grey frames of a local video. `fps` overrides the file's own clock."""

    def __init__(self, path: Path, name: str, fps: float | None = None) -> None:
        self.name, self._path = name, path
        with self._opened() as (container, stream):
            packets = self._list_packets(container, stream)
            shown = _order_by_time(packets, stream)
            tick, nominal = float(stream.time_base or 0), float(stream.guessed_rate or 0)
            avi = container.format.name == "avi"
        timed = shown is not None
        if shown is None:
            shown = self._order_by_decoding(packets)
        if not shown:
            raise FootageError(f"{path} holds no frames.")

        self._index_of = np.full(len(packets), -1, dtype=np.int64)
        self._index_of[shown] = np.arange(len(shown))
        self._keyframes = [
            _Keyframe(int(self._index_of[number]), number, packet.position, time)
            for number, packet in enumerate(packets)
            if packet.key and packet.position is not None and self._index_of[number] >= 0
            if (time := packet.shown if timed else packet.decoded) is not None
        ]
        stamps = [packets[number].decoded if avi else packets[number].shown for number in shown]
        times = np.sort(np.array(stamps, dtype=np.float64)) * tick
        if fps or len(times) < 2 or not (np.diff(times) > 0).all():
            self.fps = fps or nominal or 30.0
            self._times = np.arange(len(shown), dtype=np.float64) / self.fps
        else:
            self._times = times - times[0]
            mean = (len(times) - 1) / float(self._times[-1])
            self.fps = nominal if abs(nominal - mean) < 0.01 * mean else mean
        self._size: tuple[int, int] | None = None

    def __len__(self) -> int:
        return len(self._times)

    def times(self) -> NDArray[np.float64]:
        return self._times.copy()

    def fingerprint(self) -> str:
        return stamp(self._path.parent, [self._path.name])

    def read(self, start: int = 0, stop: int | None = None, step: int = 1, shrink: int = 1) -> Iterator[Grey]:
        wanted = range(len(self))[start:stop:step]
        if not wanted:
            return
        if self._size is None:
            first = next(self._frames(range(1)))[1]
            self._size, self._turns = (first.width, first.height), quarter_turns(first)
        converter = VideoReformatter()
        for index, frame in self._frames(wanted):
            if (frame.width, frame.height) != self._size:
                raise FootageError(
                    f"{self._path}: frame {index + 1} is {frame.width}×{frame.height}, but frame 1 is "
                    f"{self._size[0]}×{self._size[1]}. All frames must have one size."
                )
            yield grey(frame, self._turns, shrink, converter)

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        try:
            # The whitelist keeps a playlist dressed as a video from reaching the network.
            with av.open(
                f"file:{self._path.absolute()}",
                container_options={"protocol_whitelist": "file"},
            ) as container:
                stream = container.streams.best("video")
                if not isinstance(stream, VideoStream) or container.format.name == "tty":
                    raise FootageError(f"{self._path} holds no video.")
                if stream.codec_context is None:
                    raise FootageError(f"{self._path} uses an unknown codec. Convert it to MP4.")
                stream.codec_context.thread_count = 1
                if stream.codec_context.codec.intra_only:  # other decoders flag what they patch up
                    stream.codec_context.options = {"err_detect": "explode"}
                yield container, stream
        except (av.FFmpegError, OSError) as error:
            raise FootageError(
                f"Cannot read {self._path} as a video: {error.strerror}. It may be truncated or corrupt."
            ) from error

    def _damaged(self, index: int) -> FootageError:
        return FootageError(f"{self._path} is truncated or corrupt at frame {index + 1}. Copy it again.")

    def _list_packets(self, container: InputContainer, stream: VideoStream) -> list[_Packet]:
        indexed = len(stream.index_entries)
        packets: list[_Packet] = []
        end, reached, hole = 0.0, 0, None
        for packet in container.demux():
            if packet.pos is not None:
                if hole is None and reached and packet.pos > reached + _HOLE_BYTES:
                    hole = len(packets)
                reached = max(reached, packet.pos) + packet.size
            if packet.pts is not None and packet.time_base:
                end = max(end, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
            if packet.stream_index == stream.index and packet.size:
                if packet.is_corrupt:
                    raise self._damaged(len(packets))
                packets.append(
                    _Packet(
                        packet.pts, packet.dts, packet.pos, packet.size, packet.is_keyframe, packet.is_discard
                    )
                )
        if hole is not None and "matroska" in container.format.name:  # whose reader skips damage unasked
            steps = np.diff(sorted(packet.shown or 0 for packet in packets))
            if steps.size and steps[max(0, hole - 16) : hole + 16].max() > 1.5 * np.median(steps):
                raise self._damaged(hole)
        stated = container.format.name in _STATE_THEIR_DURATION
        promised = (container.duration or 0) / av.time_base if stated else 0
        if container.format.name == "avi":  # whose header counts ticks, and outlives the index at the end
            promised = stream.frames * float(stream.time_base or 0) if not indexed else 0
        if len(packets) < indexed or (end and promised > end + 0.5):
            raise FootageError(
                f"{self._path} is truncated or corrupt: it holds only {len(packets)} frames, "
                "fewer than its header promises. Copy it again."
            )
        return packets

    def _order_by_decoding(self, packets: list[_Packet]) -> list[int]:
        """The numbers of the packets that give a frame, in the order shown."""
        first = next((number for number, packet in enumerate(packets) if packet.key), 0)
        shown: list[int] = []
        with self._opened() as (container, stream):
            numbered = (pair for pair in enumerate(_packets(container, stream)) if pair[0] >= first)
            try:
                for number, _ in _decode(stream, numbered):
                    shown.append(number)
            except av.FFmpegError as error:
                raise self._damaged(len(shown)) from error
        return list(dict.fromkeys(shown))

    def _frames(self, wanted: range) -> Iterator[tuple[int, av.VideoFrame]]:
        expected = wanted[0]
        with self._opened() as (container, stream):
            try:
                for number, frame in _decode(stream, self._packets_for(expected, container, stream)):
                    index = int(self._index_of[number])
                    if index > expected or (frame.is_corrupt and index >= 0):
                        raise self._damaged(min(index, expected))
                    if index == expected:
                        yield index, frame
                        expected += wanted.step
                        if expected not in wanted:
                            return
            except av.FFmpegError as error:
                raise self._damaged(expected) from error
        raise self._damaged(expected)

    def _packets_for(
        self, index: int, container: InputContainer, stream: VideoStream
    ) -> Iterator[tuple[int, "av.Packet[VideoStream]"]]:
        """Numbered packets from a keyframe at or before frame `index`."""
        usable = [key for key in self._keyframes if key.frame <= index]
        numbers = {key.position: key.packet for key in usable}
        # Some containers land after the time asked for, so an earlier keyframe is tried next.
        for key in reversed(usable[1:][-3:]):
            try:
                container.seek(key.time, stream=stream)
            except av.FFmpegError:
                break
            packets = _packets(container, stream)
            packet = next((packet for packet in packets if packet.is_keyframe), None)
            if packet is not None and packet.pos in numbers:
                yield from enumerate(chain([packet], packets), numbers[packet.pos])
                return
        with self._opened() as (fresh, same):
            started = False
            for number, packet in enumerate(_packets(fresh, same)):
                if started := started or packet.is_keyframe or not self._keyframes:
                    yield number, packet


def _packets(container: InputContainer, stream: VideoStream) -> Iterator["av.Packet[VideoStream]"]:
    return (packet for packet in container.demux(stream) if packet.size)


def _decode(
    stream: VideoStream, packets: Iterable[tuple[int, "av.Packet[VideoStream]"]]
) -> Iterator[tuple[int, av.VideoFrame]]:
    """Frames in the order shown, each with its packet's number, which rides through as its timestamp."""
    for number, packet in packets:
        packet.pts = packet.dts = number
        yield from (
            (frame.pts, frame) for frame in stream.codec_context.decode(packet) if frame.pts is not None
        )
    yield from ((frame.pts, frame) for frame in stream.codec_context.decode(None) if frame.pts is not None)


def _order_by_time(packets: list[_Packet], stream: VideoStream) -> list[int] | None:
    """Packet numbers in the order shown, or None when only decoding can tell."""
    codec = stream.codec_context
    times = [packet.shown for packet in packets if packet.shown is not None]
    trusted = (
        (codec.codec.intra_only or codec.codec.canonical_name in _ONE_FRAME_A_PACKET)
        and len(set(times)) == len(packets) > 0
        and packets[0].key
        and times[0] == min(times)
        and all(packet.size > _PLACEHOLDER_BYTES for packet in packets)
        # Containers such as AVI store no display times, and the ones made up for them never reorder.
        and not (codec.has_b_frames and (times == sorted(times) or stream.container.format.name == "avi"))
    )
    if not trusted:
        return None
    return [
        number for number in sorted(range(len(times)), key=times.__getitem__) if not packets[number].hidden
    ]
