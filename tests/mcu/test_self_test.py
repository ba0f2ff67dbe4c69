"""`compile --with-benchmark` on a board, and `bench --from-log` on what that prints."""

import json
import re
import subprocess
import textwrap

import pytest
from testing.command import ROOT

# The plain C runs here, with a clock that gains 1000 cycles each time that it is read.
MAIN = """
#include <stdint.h>
#include <stdio.h>
static uint32_t now = 4294966000u;
#define NET_CYCLES() (now += 1000)
#include "net.c"
static void print(const char *text) { fputs(text, stdout); }
int main(void) {
  static uint32_t arena[NET_ARENA_BYTES / 4 + 1];
  return net_benchmark(arena, print);
}
"""


@pytest.fixture(scope="module")
def model():
    return ROOT / "examples/shapes.tflite"


@pytest.fixture(scope="module")
def folder(strop, model, tmp_path_factory):
    path = tmp_path_factory.mktemp("self_test")
    flags = ["--target", "cortex-m0plus", "--name", "net", "--optimize", "speed"]
    strop("compile", model, *flags, "--with-benchmark", "--no-verify", "-o", path)
    return path


def run_self_test(folder, source):
    (folder / "main.c").write_text(source)
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *flags, "main.c", "-lm", "-o", "main"], cwd=folder, check=True)
    return subprocess.run([folder / "main"], capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def log(folder):
    result = run_self_test(folder, MAIN)
    assert result.returncode == 0
    return result.stdout


def test_a_log_gives_the_usual_report(strop, model, log, tmp_path):
    noisy = "".join(f"[12:00:01] \x1b[32m{line}\x1b[0m\r\n" for line in log.splitlines())
    path = tmp_path / "serial.txt"
    path.write_text(f"booting\r\n{noisy[:150]}\r\nreset\r\n{noisy}idle")

    report = strop.json(
        "bench", "--from-log", path, "--clock-mhz", 50, "--html", tmp_path / "a.html"
    )
    planned = strop.json("inspect", model, "--target", "cortex-m0plus", "--optimize", "speed")
    assert report["verified"]
    assert report["from_board"]
    assert (report["model"], report["target"]) == (model.name, "cortex-m0plus")
    assert report["macs"] == planned["macs"]
    assert report["estimated_ms"] == pytest.approx(0.02)
    assert [step["name"] for step in report["steps"]] == [step["name"] for step in planned["steps"]]
    assert {step["estimated_cycles"] for step in report["steps"]} == {1000}

    assert "needs the board's clock" in strop.error("bench", "--from-log", path, "--max-ms", 1)
    assert "no option on how" in strop.error("bench", "--from-log", path, "--io", "float")
    assert "assume a clock of 48 MHz" in strop("bench", "--from-log", path).stdout
    text = strop("bench", "--from-log", path, "--max-ms=0.001", "--clock-mhz=50", status=1).stdout
    assert "counted on the board" in text
    assert "QEMU" not in text


def test_a_logger_may_wrap_whatever_is_printed(strop, folder, log, tmp_path):
    zephyr = r'printf("[00:00:01.250,000] \033[0m<inf> app: %s\033[0m\r\n", text)'
    (tmp_path / "logged.txt").write_text(
        run_self_test(folder, MAIN.replace("fputs(text, stdout)", zephyr)).stdout
    )
    (tmp_path / "plain.txt").write_text(log)
    logged, plain = (
        strop.json("bench", "--from-log", tmp_path / name) for name in ("logged.txt", "plain.txt")
    )
    assert logged["verified"] and logged == plain


def test_a_chips_log_stands_beside_its_plan(strop, model, tmp_path):
    flags = ["--target", "rp2040", "--name", "net", "--with-benchmark", "--no-verify"]
    strop("compile", model, *flags, "-o", tmp_path)
    result = run_self_test(tmp_path, MAIN)
    assert result.returncode == 0
    (tmp_path / "log").write_text(result.stdout)

    report = strop.json("bench", "--from-log", tmp_path / "log")
    planned = strop.json("inspect", model, "--target", "rp2040")["steps"]
    assert (report["target"], report["clock_mhz"]) == ("rp2040", 125)
    estimates = [step["planned_cycles"] for step in planned]
    assert [step["planned_cycles"] for step in report["steps"]] == estimates
    text = strop("bench", "--from-log", tmp_path / "log").stdout
    assert re.search(rf"1,000 +{estimates[0]:,} +{1000 / estimates[0]:.2f}", text)


def test_wrong_results_fail_on_the_board_and_in_the_report(strop, folder, log, tmp_path):
    source = (folder / "net.c").read_text()
    skipping = re.sub(r"net_step_0\(\(int8_t \*\)arena\);", "", source)
    assert skipping != source
    result = run_self_test(folder, MAIN.replace('#include "net.c"', skipping))
    assert result.returncode == 1
    failure = result.stdout
    for text in (failure, log + failure, failure + log):
        (tmp_path / "log").write_text(text)
        assert not strop.json("bench", "--from-log", tmp_path / "log", status=1)["verified"]
    (tmp_path / "log").write_text(log + failure.replace("begin", "bgin"))
    assert "failed, but its start is lost" in strop.error("bench", "--from-log", tmp_path / "log")


def without_checksum(log):
    """The log in format 1."""
    return re.sub(r" check=\d+", "", log.replace("format=3", "format=1"))


def test_each_model_in_a_piped_log_is_reported(strop, log):
    other = without_checksum(log).replace("shapes.tflite", "other.pt2")
    command = [strop.program, "bench", "--from-log", "-", "--json", "-"]
    piped = log + other + log + log[: len(log) // 2]
    result = subprocess.run(command, input=piped, capture_output=True, text=True, check=True)
    models = [entry["model"] for entry in json.loads(result.stdout)["results"]]
    assert models == ["shapes.tflite", "other.pt2"]
    assert "never ends, and is left out" in result.stderr


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda log: "hello\n", "holds no self-test"),
        (lambda log: log[:-5], "stops before the self-test's end"),
        (lambda log: re.sub(r"strop: step.*\n", "", log, count=1), "lines were lost"),
        (lambda log: log + log[:-5].replace("shapes", "other"), "stops before the self-test's end"),
        (lambda log: log.replace("cycles=1000 ", "cycles=100 "), "do not match their checksum"),
        (lambda log: log.replace("Conv", "Conw", 1), "do not match their checksum"),
        (lambda log: "\n".join(textwrap.fill(line) for line in log.splitlines()), "wrapping"),
        (lambda log: without_checksum(log).replace("=1000;", "=1?00;", 1), "line 2: 'cycles'"),
        (lambda log: log.replace("format=3", "format=4"), "newer strop"),
        (lambda log: without_checksum(log).replace("=1000", "=0"), "cycle counter stood still"),
    ],
)
def test_a_damaged_log_is_refused(strop, log, tmp_path, damage, message):
    path = tmp_path / "serial.txt"
    path.write_text(damage(log))
    error = strop.error("bench", "--from-log", path)
    assert str(path) in error
    assert message in error


@pytest.mark.parametrize("core", ["cortex-m4", "cortex-m55"])
def test_the_self_test_builds_for_a_core(strop, model, tmp_path, core):
    strop("compile", model, "--target", core, "--with-benchmark", "--no-verify", "-o", tmp_path)
    flags = [f"-mcpu={core}", "-mfloat-abi=softfp", "-Os", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["arm-none-eabi-gcc", *flags, "-c", "model.c"], cwd=tmp_path, check=True)


# Plain memory stands where a core has its debug registers.
DWT_MAIN = """
#define _DEFAULT_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#define __ARM_ARCH_PROFILE 'M'
#define __ARM_ARCH_ISA_THUMB 2
#include "net.c"
static volatile uint32_t *const registers = (volatile uint32_t *)0xE0000000;
enum {{ CTRL = 0x1000 / 4, LAR = 0x1FB0 / 4, LSR = 0x1FB4 / 4, DEMCR = 0xEDFC / 4 }};
static void print(const char *text) {{ (void)text; }}
int main(void) {{
  static uint32_t arena[NET_ARENA_BYTES / 4 + 1];
  void *place = (void *)0xE0000000;
  if (mmap(place, 0x10000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != place)
    return 2;
  registers[CTRL] = {control};
  registers[LSR] = {lock};
  registers[DEMCR] = 1;
  const int failed = net_benchmark(arena, print);
  printf("%u %u %u", registers[DEMCR], registers[CTRL], registers[LAR]);
  return failed;
}}
"""
CYCCNTENA, NOCYCCNT, TRCENA, UNLOCK_KEY = 1, 1 << 25, 1 << 24, 0xC5ACCE55


@pytest.mark.parametrize(
    ("control", "lock", "control_after", "key"),
    [
        pytest.param(CYCCNTENA, 0, CYCCNTENA, 0, id="a debugger has left"),
        pytest.param(4 << 28, 3, 4 << 28 | CYCCNTENA, UNLOCK_KEY, id="locked, as on an M7"),
        pytest.param(NOCYCCNT, 0, NOCYCCNT, 0, id="no counter"),
    ],
)
def test_the_cycle_counter_is_started(folder, control, lock, control_after, key):
    result = run_self_test(folder, DWT_MAIN.format(control=control, lock=lock))
    assert result.returncode == 0
    assert [int(word) for word in result.stdout.split()] == [TRCENA | 1, control_after, key]
