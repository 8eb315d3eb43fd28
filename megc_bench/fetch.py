"""Downloads, each pinned by SHA-256. Nothing else in the package touches the network."""

import bz2
import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from megc_bench.errors import InputError
from megc_bench.files import atomic
from megc_bench.paths import LANDMARK_MODEL, cache_dir, fetched_labels

LABELS_URL = (
    "https://raw.githubusercontent.com/HeyingGithub/Baseline-project-for-MEGC2020_spotting/"
    "7d186cf60d94aa1b7955f8bf7e68fd45a7a235cd"
)
LOG = "MDMD_results/eval_res_txt/MEGC2020_MDMD_log_file.txt"
LABELS = {
    "MDMD_results/dataset_new/data/CAS(ME)^2_Sets/all_Info.txt": (
        "d4414fd7301c5a7e7f8dd8ebc4852df019eca3889601f1a844d906302bd13b5c"
    ),
    "MDMD_results/dataset_new/data/SAMM_MEGC_Sets/all_Info.txt": (
        "dc383079af73993dadf468e70b0fa44dfd431bdc248f42dc42f8d59428a0ebed"
    ),
    "MEdatabase_processed/ME2.txt": "e28f2a8c16485ed3e1ff012f580afcff45062a569a47048639bbaca17fd21e55",
    "MEdatabase_processed/SAMM_MEGC.txt": "bd30831a06f57743e69bba493dce1bea86762869dcb972224aff6b0c84695fa2",
    LOG: "062e05154885ce16dca96c570a069d7d59b00b4912410b6324d973850afd52c0",
}
LANDMARKS_URL = "https://dlib.net/files"
LANDMARKS = {LANDMARK_MODEL: "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f"}
LANDMARKS_TERMS = "dlib's landmark model was trained on iBUG 300-W, whose terms exclude commercial use."

_MAX_UNPACKED = 200_000_000


def fetch_labels(source: str | None = None) -> Path:
    """Store the organisers' listings and log, from their repository or a mirror, and return the folder."""
    _fetch(LABELS, source or LABELS_URL, fetched_labels(), again=bool(source))
    return fetched_labels()


def fetch_landmarks(source: str | None = None) -> Path:
    """Store dlib's 68-point model, from its author or a mirror, and return the file."""
    _fetch(LANDMARKS, source or LANDMARKS_URL, cache_dir(), again=bool(source), suffix=".bz2")
    return cache_dir() / LANDMARK_MODEL


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _fetch(checksums: Mapping[str, str], source: str, folder: Path, *, again: bool, suffix: str = "") -> None:
    """Store every file or none. Without `again`, files that are there and sound are not fetched."""
    with TemporaryDirectory() as scratch:
        staged = {}
        for number, (name, checksum) in enumerate(checksums.items()):
            if not again and (folder / name).is_file() and _sha256(folder / name) == checksum:
                continue
            staged[name] = Path(scratch, str(number))
            origin = _get(source, name, suffix, staged[name])
            if _sha256(staged[name]) != checksum:
                raise InputError(
                    f"{origin}: its checksum is not the pinned SHA-256, so nothing was stored. "
                    "Try again, or name another mirror with --from."
                )
        for name, file in staged.items():
            with atomic(folder / name) as target:
                shutil.copyfile(file, target)


def _get(source: str, name: str, suffix: str, into: Path) -> str:
    """Copy one file from a URL or a folder, unpack it, and return where it came from."""
    address = urlsplit(source)
    origin = source
    try:
        if address.scheme in ("http", "https"):
            import pooch

            origin = (
                source if source.endswith(name + suffix) else f"{source.rstrip('/')}/{quote(name)}{suffix}"
            )
            pooch.HTTPDownloader(timeout=30)(origin, into, None)
        else:
            path = Path(url2pathname(address.path) if address.scheme == "file" else source).expanduser()
            if not (suffix and path.is_file()):
                path = path / name if (path / name).is_file() else path / (name + suffix)
            origin = str(path)
            shutil.copyfile(path, into)
        if origin.endswith(".bz2"):
            with bz2.open(into) as packed:
                unpacked = packed.read(_MAX_UNPACKED)
            into.write_bytes(unpacked)
    except (OSError, EOFError) as error:
        raise InputError(
            f"{origin}: could not be fetched, so nothing was stored "
            f"({getattr(error, 'strerror', None) or error}). "
            "Try again, or name a mirror's address or folder with --from."
        ) from None
    return origin
