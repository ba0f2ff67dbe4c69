"""The strop program, on a model of the host benchmark."""

import json
import subprocess
import sys
from typing import Any

from host_models import Model
from places import STROP


def strop_json(command: str, model: Model, *flags: str) -> dict[str, Any]:
    arguments = [command, str(model.files["strop"]), *model.shape_flags(), *flags, "--json", "-"]
    process = subprocess.run([STROP, *arguments], capture_output=True, text=True, check=False)
    if process.returncode != 0:
        sys.exit(f"strop {' '.join(arguments)} failed:\n{process.stderr}")
    return json.loads(process.stdout)
