"""How long strop takes to refuse a file past each of its limits, in 1 GiB of address space."""

import argparse
import resource
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from oversized.cases import CASES, run_capped  # noqa: E402

REPETITIONS = 3


def child_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strop", type=Path, default=ROOT / "build/release/strop")
    program = parser.parse_args().strop

    print(f"{'file':32}{'CPU ms':>8}{'wall ms':>9}   (the slowest of {REPETITIONS} runs)")
    too_slow = []
    for case in CASES:
        cpu = wall = 0.0
        with tempfile.TemporaryDirectory() as folder:
            _, arguments = case.prepare(Path(folder))
            for _ in range(REPETITIONS):
                cpu_before, wall_before = child_cpu_seconds(), time.perf_counter()
                result = run_capped(program, arguments)
                wall = max(wall, time.perf_counter() - wall_before)
                cpu = max(cpu, child_cpu_seconds() - cpu_before)
                if result.returncode != 2 or case.message not in result.stderr:
                    sys.exit(f"{case} was not refused at its limit: {result.stderr}")
        print(f"{case!s:32}{cpu * 1000:8.0f}{wall * 1000:9.0f}", flush=True)
        if cpu > 1:
            too_slow.append(str(case))
    if too_slow:
        sys.exit(f"These took over a second: {too_slow}")


if __name__ == "__main__":
    main()
