"""The program, and the models and samples that are not part of the project."""

import os
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from testing.places import NETWORKS, ROOT, find_shared, why_missing

__all__ = ["NETWORKS", "ROOT", "STROP", "find_shared", "shared"]

STROP = Path(os.environ.get("STROP", ROOT / "build/release/strop"))


def shared(name: str) -> Path:
    """Without the file, this ends the benchmark with a note, so that the next one can run."""
    found = find_shared(name)
    if found is None:
        print(f"The rest of {Path(sys.argv[0]).name} is skipped: it {why_missing(name)}")
        sys.exit(0)
    return found
