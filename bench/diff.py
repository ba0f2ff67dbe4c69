"""`strop diff` to HTML and JSON on synthetic nvFuser runs, beside `cat` of them into `cksum`.

Exits with 1 if it is slower than that, takes 100 MiB, grows faster than its input, or writes a page
of 200 diffs that takes a megabyte or a second to open. The corpora need 2 GB under TMPDIR.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
KERNELS = 2_000
GROWTH = 10
SHORT_PREAMBLE = "--preamble-lines=50"

MOST_MIB = 100
MOST_GROWTH = 1.3 * GROWTH
MOST_PAGE_BYTES = 1_000_000
MOST_OPENING_SECONDS = 1.0

CHECKSUM_ALL = 'find "$0/a" "$0/b" -type f -print0 | xargs -0 cat | cksum'
TIME_UNTIL_PAINTED = """
const done = arguments[0];
const look = () => document.querySelector(".code")
  ? requestAnimationFrame(() => setTimeout(() => done(performance.now() / 1000)))
  : setTimeout(look, 5);
look();
"""


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    mib: float

    def __str__(self) -> str:
        return f"{self.seconds:5.2f} s, {self.cpu_seconds:5.2f} CPU s, {self.mib:4.0f} MiB"


def measure(command: Sequence[str | Path], status: int) -> Usage:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, result, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(result) != status:
        sys.exit(f"{command} did not exit with {status}")
    return Usage(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def medians(contenders: Sequence[Callable[[], Usage]], runs: int) -> list[Usage]:
    """They take turns, after a round that fills the file cache."""
    rounds = [[run() for run in contenders] for _ in range(runs + 1)][1:]
    return [
        Usage(
            statistics.median(usage.seconds for usage in samples),
            statistics.median(usage.cpu_seconds for usage in samples),
            max(usage.mib for usage in samples),
        )
        for samples in zip(*rounds, strict=True)
    ]


@dataclass(frozen=True)
class Corpus:
    folder: Path
    strop: Path

    def make(self, generator: Path, *flags: str) -> None:
        if not (self.folder / "truth.json").exists():
            subprocess.run([sys.executable, generator, self.folder, "--seed=1", *flags], check=True)

    def diff(self) -> Usage:
        runs = [self.folder / "a", self.folder / "b"]
        reports = [f"--html={self.folder}/diff.html", f"--json={self.folder}/diff.json"]
        return measure([self.strop, "diff", *runs, *reports], status=1)

    def checksum(self) -> Usage:
        return measure(["sh", "-c", CHECKSUM_ALL, self.folder], status=0)

    def is_right(self) -> bool:
        summary = json.loads((self.folder / "diff.json").read_text())["summary"]
        return bool(summary == json.loads((self.folder / "truth.json").read_text()))


def opening_seconds(page: Path, runs: int) -> float:
    sys.path.insert(0, str(ROOT / "tests"))
    times = []
    with import_module("testing.browser").chromium() as browser:
        for _ in range(runs):
            browser.open(page)
            times.append(float(browser.driver.execute_async_script(TIME_UNTIL_PAINTED)))
    return statistics.median(times)


def run_benchmark(arguments: argparse.Namespace, folder: Path) -> dict[str, bool]:
    """Prints the figures, and returns whether each aim was met."""
    corpora = [Corpus(folder / name, arguments.strop) for name in ("full", "few", "many")]
    full, few, many = corpora
    full.make(arguments.generator, f"--kernels={KERNELS}")
    few.make(arguments.generator, f"--kernels={KERNELS}", SHORT_PREAMBLE)
    many.make(arguments.generator, f"--kernels={KERNELS * GROWTH}", SHORT_PREAMBLE)

    ours, floor, small, large = medians(
        [full.diff, full.checksum, few.diff, many.diff], arguments.runs
    )
    page = full.folder / "diff.html"
    opening = opening_seconds(page, arguments.runs)
    print(f"{KERNELS:>6,} full-size kernels, strop diff   {ours}")
    print(f"{KERNELS:>6,} full-size kernels, cat | cksum  {floor}")
    print(f"{KERNELS:>6,} short preambles, strop diff     {small}")
    print(f"{KERNELS * GROWTH:>6,} short preambles, strop diff     {large}")
    print(f"The page has {page.stat().st_size:,} bytes and opens in {opening:.2f} s")
    return {
        "the right summary": all(corpus.is_right() for corpus in corpora),
        "no slower than cat | cksum": ours.seconds <= floor.seconds,
        f"under {MOST_MIB} MiB": ours.mib < MOST_MIB,
        "linear time": large.seconds <= MOST_GROWTH * small.seconds,
        "a small page": page.stat().st_size < MOST_PAGE_BYTES,
        "a page that opens at once": opening < MOST_OPENING_SECONDS,
    }


def main() -> int:
    shared = Path(os.environ.get("STROP_SHARED", ROOT.parent / "shared"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--strop", type=Path, default=os.environ.get("STROP", ROOT / "build/release/strop")
    )
    parser.add_argument("--generator", type=Path, default=shared / "make_corpus.py")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="make or reuse the corpora here")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    if not arguments.generator.is_file():
        parser.error(f"the corpus generator is not at {arguments.generator}; pass --generator")

    with tempfile.TemporaryDirectory() as temporary:
        aims = run_benchmark(arguments, arguments.keep or Path(temporary))
    for aim, is_met in aims.items():
        print(f"{'met   ' if is_met else 'MISSED'} {aim}")
    return 0 if all(aims.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
