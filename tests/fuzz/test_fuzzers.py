"""Each reader's fuzzer: briefly, or under `make fuzz` for STROP_FUZZ_SECONDS."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from fuzz.seeds import SEEDS
from testing.command import SEED

SECONDS = os.environ.get("STROP_FUZZ_SECONDS")
BRIEF_RUNS = {"tflite": 2000, "pt2": 1000, "onnx": 3000, "npy": 20000, "logs": 3000, "runs": 400}
BRIEF_RUNS |= {"npz": 2000, "csv": 2000, "wav": 2000, "image": 2000}
# About half of what each reaches. Inputs that are all refused at the door reach far fewer.
FEWEST_EDGES = {"tflite": 9000, "pt2": 9000, "onnx": 9000, "npy": 150, "logs": 900, "runs": 3500}
FEWEST_EDGES |= {"npz": 300, "csv": 500, "wav": 200, "image": 250}
LONGEST_INPUTS = {"npy": 2048, "npz": 2048, "csv": 1024, "wav": 1024, "image": 2048, "logs": 8192}


@pytest.mark.parametrize("reader", SEEDS)
def test_fuzzer_finds_nothing(strop, sanitized, tmp_path, reader):
    seeds = tmp_path / "seeds"
    seeds.mkdir()
    for index, contents in enumerate(SEEDS[reader](tmp_path, strop)):
        (seeds / str(index)).write_bytes(contents)

    build = Path(sanitized.program).parent
    findings = build / "findings"
    corpus = build / "corpus" / reader if SECONDS else tmp_path / "corpus"
    for folder in (findings, corpus):
        folder.mkdir(parents=True, exist_ok=True)
    length = (
        [f"-max_total_time={SECONDS}"]
        if SECONDS
        else [f"-seed={SEED}", f"-runs={BRIEF_RUNS[reader]}"]
    )
    command = [
        build / "fuzz",
        f"--reader={reader}",
        *length,
        f"-max_len={LONGEST_INPUTS.get(reader, 65536)}",
        "-timeout=20",
        "-malloc_limit_mb=128",
        f"-artifact_prefix={findings}/{reader}-",
    ]
    result = subprocess.run([*command, corpus, seeds], capture_output=True, check=False)
    report = result.stderr.decode(errors="replace")
    assert result.returncode == 0, report[-12000:]
    summary = re.search(r"^#\d+\s+DONE +cov: (\d+).*", report, re.MULTILINE)
    print(summary[0])
    assert int(summary[1]) > FEWEST_EDGES[reader]
