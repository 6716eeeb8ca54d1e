"""The files kept between runs: compiled code, and the source made from users' formulas.

Anything here can be made again, so a file that is damaged counts as absent, and one that cannot be written is done
without. Each file starts with the checksum of the rest.
"""

import hashlib
import os
import sys
import tempfile
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

import llvmlite.binding
import numba
import platformdirs

_COMPILED_FOLDERS = "kernel", "solver"
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class CacheWarning(UserWarning):
    """The cache cannot be written. Results are the same, but each run compiles."""


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _processor() -> tuple[str, str]:
    """Machines that share a home folder must not run each other's instructions."""
    try:
        features = llvmlite.binding.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every platform
        features = ""
    return llvmlite.binding.get_host_cpu_name(), features


@cache
def cache_folder() -> Path:
    """Named after all that compiled code depends on, including every source file that it can call."""
    package = Path(__file__).parent.parent
    sources = sorted(path for part in _COMPILED_FOLDERS for path in package.glob(f"{part}/**/*.py"))
    tools = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, numba.config.BOUNDSCHECK
    root = os.environ.get("HALFMAX_CACHE_DIR") or platformdirs.user_cache_dir("halfmax")
    return Path(root, digest(tools, _processor(), hashlib.sha256(b"".join(map(Path.read_bytes, sources))).digest()))


def load(name: str) -> bytes | None:
    try:
        stored = (cache_folder() / name).read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == checksum else None


def save(name: str, content: bytes) -> None:
    """Processes may race: each writes a file of its own and renames it into place."""
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as private:
            scratch = Path(private, name)
            scratch.write_bytes(hashlib.sha256(content).digest() + content)
            with suppress(PermissionError):  # on Windows, another process has saved it first and is reading it
                scratch.replace(folder / name)
    except OSError as error:
        _warn_once(folder.parent, error.strerror)


@cache
def _warn_once(root: Path, cause: str | None) -> None:
    message = f"Cannot write the cache {root} ({cause}), so each run compiles. Set HALFMAX_CACHE_DIR to another folder."
    warnings.warn(message, CacheWarning, stacklevel=1)
