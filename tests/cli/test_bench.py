import json
import os
import pty
import subprocess

import pytest
from testing.examples import INT8_MODEL


@pytest.fixture(scope="module")
def on_m4(strop):
    return strop.json("bench", INT8_MODEL, "--target", "cortex-m4")


def test_host_report(strop):
    report = strop.json("bench", INT8_MODEL, "--threads", 2)
    assert (report["format"], report["model"], report["target"]) == (1, str(INT8_MODEL), "host")
    assert (report["verified"], report["threads"]) == (True, 2)
    assert 0 < report["min_ms"] <= report["median_ms"]
    assert report["macs"] == strop.json("inspect", INT8_MODEL)["macs"] > 0
    assert all(step["name"] and "operators" in step for step in report["steps"])


def test_cortex_m_report_adds_up(on_m4):
    assert on_m4["verified"] is True and on_m4["verification"]["exact"]
    in_steps = sum(step["instructions"] for step in on_m4["steps"])
    assert in_steps == pytest.approx(on_m4["instructions"], rel=0.01)
    assert on_m4["instructions"] < on_m4["estimated_cycles"]
    assert on_m4["ram_bytes"] >= on_m4["arena_bytes"] + on_m4["stack_bytes"]
    assert on_m4["flash_bytes"] > on_m4["weight_bytes"] > 0


def test_several_targets_make_one_table(strop, tmp_path, on_m4):
    targets = ["--target", "host", "--target", "cortex-m4"]
    result = strop("bench", *targets, INT8_MODEL, "--json", tmp_path / "r.json")
    heading, host_row, m4_row = result.stdout.splitlines()[:3]
    assert heading.split()[:3] == ["model", "target", "verified"]
    assert "measured" in host_row
    assert f"{on_m4['instructions']:,}" in m4_row and "estimated" in m4_row
    results = json.loads((tmp_path / "r.json").read_text())["results"]
    assert [entry["target"] for entry in results] == ["host", "cortex-m4"]


def test_budgets_are_a_gate(strop, on_m4):
    command = ["bench", INT8_MODEL, "--target", "cortex-m4"]
    strop(*command, "--max-ram", "1M", "--max-flash", "1024KiB", "--max-ms", 1000)

    missed = strop(*command, "--max-ram", 100, "--max-flash", 100, "--max-ms", 1e-4, status=1)
    for budget in ("ram", "flash", "ms"):
        assert f"--max-{budget} is exceeded" in missed.stdout
    assert "sets the peak" in " ".join(missed.stdout.split())


def test_the_clock_scales_the_estimate(strop, on_m4):
    slow = strop.json("bench", INT8_MODEL, "--target", "cortex-m4", "--clock-mhz", 10)
    assert slow["estimated_ms"] == pytest.approx(on_m4["estimated_cycles"] / 10_000)


def on_a_terminal(strop, *arguments, **environment):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [strop.program, *arguments],
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment,
    ):
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:  # Linux's way to say that the other end has closed.
            pass
    os.close(ours)
    return shown.decode()


def test_colour_and_progress_only_on_a_terminal(strop):
    coloured = on_a_terminal(strop, "bench", INT8_MODEL)
    assert "Measuring" in coloured and "\x1b[32m" in coloured
    assert "\x1b[32m" not in on_a_terminal(strop, "bench", INT8_MODEL, NO_COLOR="1")
    piped = strop("bench", INT8_MODEL)
    assert "\x1b" not in piped.stdout and piped.stderr == ""
