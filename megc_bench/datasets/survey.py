"""One quick walk over a data folder, which lists no folder of frames to its end."""

import os
import re
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from megc_bench.datasets.ids import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from megc_bench.errors import InputError
from megc_bench.tables.sheets import TABLE_SUFFIXES

Key = TypeVar("Key", bound=Hashable)

MAX_FOLDERS = 100_000
_MAX_LABEL_BYTES = 5_000_000
_ENOUGH_FRAMES = 8


@dataclass
class Survey:
    root: Path
    tables: list[Path] = field(default_factory=list)
    image_folders: list[Path] = field(default_factory=list)
    videos: list[Path] = field(default_factory=list)
    landmark_folders: list[Path] = field(default_factory=list)
    emotion_files: list[Path] = field(default_factory=list)
    archives: list[Path] = field(default_factory=list)

    def is_cropped(self, path: Path) -> bool:
        """By the name of a folder, such as `Cropped` or `longVideoFaceCropped`."""
        folders = (self.root.name, *path.relative_to(self.root).parts)
        return any(re.search(r"(?i)^crop|crop(ped)?$", name) for name in folders)

    def footage(self, key: Callable[[Path], Key | None]) -> dict[Key, Path]:
        """The best source for each key: whole frames before cropped ones, and images before a video file."""
        ranked = sorted(
            [*self.image_folders, *self.videos],
            key=lambda path: (
                self.is_cropped(path),
                path.is_file(),
                "rawpic" not in map(str.lower, path.parts),
                path,
            ),
            reverse=True,
        )
        return {name: path for path in ranked if (name := key(path)) is not None}


def survey(root: Path) -> Survey:
    if not root.is_dir():
        raise InputError(f"{root}: not a folder. Give --data the folder that the dataset was unpacked to.")
    found = Survey(root.absolute())
    queue, seen = deque([found.root]), set()
    while queue:
        folder = queue.popleft()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        if len(seen) > MAX_FOLDERS:
            raise InputError(
                f"{root}: holds over {MAX_FOLDERS:,} folders. Give --data one nearer the datasets."
            )
        if os.access(folder, os.R_OK | os.X_OK):
            queue.extend(sorted(_scan(folder, found)))
    return found


def _scan(folder: Path, found: Survey) -> list[Path]:
    """Record what one folder holds, and return the folders in it."""
    folders = []
    images = others = landmarks = 0
    may_be_frames = folder != found.root and re.search(r"\d", folder.name) is not None
    with os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name.lower()
            if name.startswith((".", "~$", "__macosx")):
                continue
            if name.endswith(IMAGE_SUFFIXES):
                images += 1
            elif name.endswith("_landmarks.txt"):
                landmarks += 1
            else:
                others += 1
                path = Path(entry.path)
                if entry.is_dir():
                    folders.append(path)
                elif name.endswith("_emotion.txt"):
                    found.emotion_files.append(path)
                elif name.endswith(VIDEO_SUFFIXES):
                    found.videos.append(path)
                elif name.endswith((".zip", ".rar", ".7z", ".tar", ".tar.gz", ".tar.xz", ".tgz")):
                    found.archives.append(path)
                elif name.endswith(TABLE_SUFFIXES) and not name.endswith("_facs.txt") and entry.is_file():
                    found.tables += [path] if entry.stat().st_size <= _MAX_LABEL_BYTES else []
            if may_be_frames and not others and images + landmarks >= _ENOUGH_FRAMES:
                break
    found.image_folders += [folder] if images else []
    found.landmark_folders += [folder] if landmarks else []
    return folders
