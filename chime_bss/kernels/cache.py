"""Where compiled kernels are kept. Importing this does not import numba."""

import functools
import hashlib
import importlib.util
import os
import sys
import tempfile
from pathlib import Path

from llvmlite import binding

CPU_FEATURES = binding.get_host_cpu_features()


@functools.cache
def folder() -> Path:
    """A writable folder that belongs to this exact source, numba, Python and CPU.

    numba's own check sees only a kernel's file, and misses a change to a helper in another.
    """
    name = _fingerprint()
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    for root in (
        Path(os.environ.get("NUMBA_CACHE_DIR") or home, "chime-bss"),
        Path(tempfile.gettempdir(), f"chime-bss-{os.getuid()}"),
    ):
        if _claim(root) and _claim(root / name):
            return root / name
    return Path(tempfile.mkdtemp(prefix="chime-bss-"))


def _claim(path: Path) -> bool:
    """Make the folder. Code is loaded from it, so it has to be ours alone."""
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
        return path.lstat().st_uid == os.getuid()
    except OSError:
        return False


def _fingerprint() -> str:
    digest = hashlib.sha256(
        f"{sys.version} {binding.get_host_cpu_name()} {CPU_FEATURES.flatten()}".encode()
    )
    numba = importlib.util.find_spec("numba")
    for path in [*sorted(Path(__file__).parent.glob("*.py")), Path(str(numba and numba.origin))]:
        digest.update(f"{path!r} {path.stat().st_mtime}".encode() + path.read_bytes())
    return digest.hexdigest()[:16]
