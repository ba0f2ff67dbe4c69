"""A command that cannot finish leaves the previous outputs whole."""

import resource
import signal
import subprocess
import time

import pytest
from testing.examples import INT8_MODEL

COMMANDS = {
    "bench": ["--json", "a.json", "--html", "b.html"],
    "inspect": ["--json", "a.json"],
    "run": ["--output", "."],
    "compile": ["--target", "cortex-m4", "-o", "."],
    "convert": ["-o", "a.tflite"],
}


def contents_of(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("command", COMMANDS)
def test_no_room_to_write(strop, tmp_path, command):
    arguments = [command, INT8_MODEL, *COMMANDS[command]]
    strop(*arguments, cwd=tmp_path)
    for path in tmp_path.iterdir():
        path.write_bytes(b"previous")
    before = contents_of(tmp_path)

    result = subprocess.run(
        [strop.program, *arguments],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64)),
    )
    assert result.returncode == 2 and "cannot write it" in result.stderr
    assert contents_of(tmp_path) == before != {}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_while_firmware_is_built(strop, tmp_path, monkeypatch, ending):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    report = tmp_path / "report.json"
    report.write_text("previous")

    command = [strop.program, "bench", INT8_MODEL, "--target", "cortex-m4", "--json", report]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while not any(scratch.glob("strop-*")) and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(ending)
    assert process.returncode == -ending
    assert report.read_text() == "previous"
    if ending != signal.SIGKILL:
        assert list(scratch.glob("strop-*")) == []
