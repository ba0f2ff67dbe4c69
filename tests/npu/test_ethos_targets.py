"""Each Ethos-U that Vela knows, as a target of `bench` and `compile`."""

import configparser
import csv
import os
import re
import shutil
from importlib.metadata import distribution
from pathlib import Path

import pytest
from testing.command import Strop, output_of
from testing.examples import INT8_MODEL, TORCH_MODEL

SYSTEMS = {
    "ethos-u55": "Ethos_U55_High_End_Embedded",
    "ethos-u65": "Ethos_U65_Embedded",
    "ethos-u85": "Ethos_U85_SYS_Flash_High",
}
USUAL_SIZES = {"ethos-u55": 128, "ethos-u65": 256, "ethos-u85": 256}


def by_vela(
    strop: Strop, folder: Path, accelerator: str, *flags: str
) -> tuple[bytes, dict[str, str]]:
    """Vela's file and summary, from the command that the manual gives."""
    shaped, system = folder / "model.tflite", SYSTEMS[accelerator[:9]]
    strop("convert", INT8_MODEL, "--npu", accelerator, "-o", shaped)
    command = ["vela", shaped, "--accelerator-config", accelerator, "--config", "Arm/vela.ini"]
    command += ["--system-config", system, "--memory-mode", "Shared_Sram"]
    output_of(*command, "--output-dir", folder, *flags)
    (summary,) = csv.DictReader((folder / f"model_summary_{system}.csv").read_text().splitlines())
    return (folder / "model_vela.tflite").read_bytes(), summary


def test_the_targets_are_those_of_vela_at_its_clocks(strop: Strop) -> None:
    listed = {t["name"]: t for t in strop.json("targets")["targets"] if "ethos" in t["name"]}
    known = set(re.findall(r"ethos-u\d+-\d+", output_of("vela", "--help")))
    assert set(listed) == known | set(SYSTEMS)

    config = configparser.ConfigParser()
    config.read(distribution("ethos-u-vela").locate_file("ethosu/config_files/Arm/vela.ini"))
    for name, target in listed.items():
        hertz = config.getfloat(f"System_Config.{SYSTEMS[name[:9]]}", "core_clock")
        assert target["clock_mhz"] == hertz / 1e6


@pytest.mark.parametrize("target", ["ethos-u55-32", "ethos-u65", "ethos-u85", "ethos-u85-2048"])
def test_bench_and_compile_give_what_vela_gives(strop: Strop, tmp_path: Path, target: str) -> None:
    accelerator = f"{target}-{USUAL_SIZES[target]}" if target in USUAL_SIZES else target
    file, summary = by_vela(strop, tmp_path, accelerator)
    ram_bytes = round(float(summary["sram_memory_used"]) * 1024)

    result = strop.json("bench", INT8_MODEL, "--target", target)
    assert result["estimator"].endswith(accelerator)
    assert result["estimated_cycles"] == int(summary["cycles_total"])
    assert result["ram_bytes"] == ram_bytes
    by_step = sum(step.get("estimated_cycles", 0) for step in result["steps"])
    assert by_step == pytest.approx(result["estimated_cycles"], rel=0.05)

    flags = ["--target", target, "--name", "net", "-o", tmp_path / "out"]
    compiled = strop.json("compile", INT8_MODEL, *flags)
    assert (tmp_path / "out/net_vela.tflite").read_bytes() == file
    assert (compiled["ram_bytes"], compiled["flash_bytes"]) == (ram_bytes, len(file))
    assert compiled["verified"] is None
    assert all(op["on_npu"] for op in compiled["operators"])


def test_compile_takes_a_goal_and_judges_budgets(strop: Strop, tmp_path: Path) -> None:
    file, _ = by_vela(strop, tmp_path, "ethos-u55-128", "--optimise", "Size")
    flags = ["--target", "ethos-u55", "--optimize", "ram", "-o", tmp_path / "out"]
    text = strop("compile", INT8_MODEL, *flags, "--max-flash", 100, status=1).stdout
    assert (tmp_path / "out/model_vela.tflite").read_bytes() == file
    assert "--max-flash is exceeded" in text
    assert "Nothing was run" in text


def test_compile_lists_what_stays_on_the_cpu(strop: Strop, tmp_path: Path) -> None:
    text = strop("compile", TORCH_MODEL, "--target", "ethos-u85", "-o", tmp_path).stdout
    assert "The NPU takes 0 of" in text
    assert "it works on float32" in text


def test_what_an_npu_cannot_do_is_refused_with_a_way_out(strop: Strop, tmp_path: Path) -> None:
    assert "--target host" in strop.error("run", INT8_MODEL, "--target", "ethos-u85")
    assert "ethos-u85-256" in strop.error("bench", INT8_MODEL, "--target", "ethos-u85-255")

    command = ["compile", INT8_MODEL, "--target", "ethos-u65", "-o", tmp_path]
    assert "Leave it out" in strop.error(*command, "--with-benchmark")
    assert "Give the folder with -o" in strop.error(*command, "--name", "a/b")
    assert "pip install ethos-u-vela" in strop.error(*command, env={"PATH": str(tmp_path)})
    assert list(tmp_path.iterdir()) == []


def test_velas_reports_are_read_with_the_line_ends_of_windows(strop: Strop, tmp_path: Path) -> None:
    vela = tmp_path / "vela"
    vela.write_text(
        f'#!/bin/sh -e\n{shutil.which("vela")} "$@"\n'
        "[ $1 = --version ] || sed -i 's/$/\\r/' model_summary_*.csv model_debug.xml"
    )
    vela.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    report = strop.json("bench", INT8_MODEL, "--target", "ethos-u55", env=env)
    assert report["steps"] and report["ram_bytes"] > 0
