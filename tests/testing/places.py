"""Where the files lie that are not part of the project. The benchmarks look there too."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
CACHE = Path(os.environ.get("STROP_CACHE", _USER_CACHE / "strop"))
SHARED = Path(os.environ.get("STROP_SHARED", ROOT.parent / "shared"))
NETWORKS = CACHE / "networks"
DOWNLOADED = ("models/mlperf-tiny", "models/real", "models/more")


def find_shared(name: str | Path) -> Path | None:
    """A file or folder from the shared folder, or else from those that `make models` fills."""
    return next((root / name for root in (SHARED, CACHE) if (root / name).exists()), None)


def why_missing(name: str | Path) -> str:
    if Path(name) == Path("models") or str(name).startswith(DOWNLOADED):
        return "needs the public models: run `make models`"
    return f"needs {Path(*Path(name).parts[:2])} in {SHARED}"
