"""torchvision's networks, with seeded weights under which every layer matters."""

import os
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "strop/networks"


def exported(shared, name):
    """The network's folder. Exporting takes long, so it is kept between runs."""
    if not (CACHE / name / "output_0.npy").exists():
        subprocess.run([sys.executable, shared / "make_networks.py", CACHE, name], check=True)
    return CACHE / name
