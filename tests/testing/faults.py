"""Kills a program, or tells it that the disk is full, at a chosen system call."""

import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest

KILL = "signal=KILL"
FULL_DISK = "error=ENOSPC"

CALLS = "/^(open|write$|fsync|close$|mkdir|link|rename|unlink|rmdir)"


@dataclass(frozen=True)
class Step:
    call: str
    number: int  # Among the main thread's calls of that name, from 1.

    @property
    def renames(self):
        return self.call.startswith("rename")

    @property
    def needs_space(self):
        return not self.call.startswith(("unlink", "rmdir"))


def traced(words, flags, log, **options):
    if not shutil.which("strace"):
        pytest.skip("needs strace")
    command = ["strace", f"--output={log}", *flags, *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def file_steps(words, folder, **options):
    """Runs a command, and returns the calls by which it changed something in `folder`.

    Under `make test-full` that is all of them, and otherwise the last of each name, with the first
    rename.
    """
    with tempfile.NamedTemporaryFile("r") as log:
        result = traced(words, ["--decode-fds=path", f"--trace={CALLS}"], log.name, **options)
        assert result.returncode == 0, result.stderr
        lines = log.read().splitlines()

    counts, steps, written = Counter(), defaultdict(list), set()
    for line in lines:
        call, _, rest = line.partition("(")
        counts[call] += 1
        rest = re.sub(r"AT_FDCWD<.*?>", "", rest)
        descriptor = rest.partition(">")[0]
        if call == "write":
            written.add(descriptor)
            rest = descriptor
        only_reads = "O_RDONLY" in rest or (call == "close" and descriptor not in written)
        if str(folder) in rest and not only_reads and " = -1 " not in line:
            steps[call].append(Step(call, counts[call]))
    if "STROP_TEST_FULL" in os.environ:
        return [step for same in steps.values() for step in same]
    ends = (same[end] for same in steps.values() for end in ((0, -1) if same[0].renames else (-1,)))
    return list(dict.fromkeys(ends))


def run_with_fault(words, step, fault, **options):
    flags = [f"--trace={step.call}", f"--inject={step.call}:{fault}:when={step.number}"]
    return traced(words, flags, os.devnull, **options)
