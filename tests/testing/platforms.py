"""Runs the cross-built programs on this machine."""

import os
import shlex

from testing.command import Strop
from testing.places import CACHE, ROOT

WINE = {
    "WINEPREFIX": str(CACHE / "wine"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree=;mshtml=",
    "LC_ALL": "C.UTF-8",
}
RUNNERS = {
    "windows": ["env", *map("=".join, WINE.items()), "wine"],
}
PROGRAMS = {"windows": ROOT / "build/windows/strop.exe"}


def launcher_for(platform, program, folder):
    """`program`, with a script in `folder` that starts it in the platform's emulator."""
    script = folder / program.stem
    command = shlex.join([*RUNNERS[platform], os.fspath(program)])
    script.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    script.chmod(0o755)
    return Strop(script)
