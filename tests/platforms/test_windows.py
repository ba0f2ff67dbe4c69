"""What Windows does its own way, under wine."""

import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from testing.command import ROOT, heed_ctrl_c, output_of
from testing.examples import INT8_MODEL
from testing.places import CACHE
from testing.platforms import PROGRAMS, launcher_for

pytestmark = pytest.mark.full

COMPILE = ["compile", INT8_MODEL, "--target", "cortex-m4", "-o", "out"]
WORDS = ["plain", "", "a b", "é 模型", 'say "hi"', "end\\", 'odd\\"', "a b\\", "x&y|z>^", "(a,b=c)"]
WORDS += ["bin/test", "/c"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents_of(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in Path(folder).iterdir()}


def started(launcher, *arguments):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([launcher.program, *arguments], preexec_fn=heed_ctrl_c, **pipes)
    assert process.stdout.readline() == b"ready\n"
    return process


def test_the_program_needs_only_what_windows_has():
    headers = output_of("x86_64-w64-mingw32-objdump", "--private-headers", PROGRAMS["windows"])
    libraries = set(re.findall(r"DLL Name: (\w+)", headers))
    assert {name.lower() for name in libraries} <= {"advapi32", "kernel32", "msvcrt", "user32"}


def test_no_wide_vector_is_moved_as_if_it_were_aligned():
    code = output_of("x86_64-w64-mingw32-objdump", "-d", "--no-show-raw-insn", PROGRAMS["windows"])
    assert re.search(r"vmovups .*%zmm", code)
    assert not re.search(r"vmov(ap[sd]|dqa\w*) (.*\(.*%[yz]mm|%[yz]mm.*\()", code)


def test_it_has_every_command(strop, windows):
    assert windows("completion", "bash").stdout == strop("completion", "bash").stdout


@pytest.mark.parametrize("command", [["convert", INT8_MODEL, "-o", "-"], ["targets"]])
def test_standard_output_is_not_translated(strop, windows, command):
    expected, actual = (subprocess.check_output([p.program, *command]) for p in (strop, windows))
    assert b"\n" in expected and actual == expected


def test_a_pipe_is_read_as_bytes(windows):
    command = [windows.program, "inspect", "/dev/stdin"]
    assert b"Conv" in subprocess.check_output(command, input=INT8_MODEL.read_bytes())


@pytest.mark.parametrize("name", ["NUL", "/dev/null"])
def test_an_output_can_be_thrown_away(windows, name):
    windows("convert", INT8_MODEL, "-o", name)
    assert contents_of(".") == {}


def test_outputs_are_replaced_together_or_not_at_all(windows, run_command):
    windows(*COMPILE, "--optimize", "flash")
    old = contents_of("out")
    windows(*COMPILE, "--with-benchmark")
    new = contents_of("out")
    assert new.keys() == old.keys() == {"model.c", "model.h"}
    assert all(new[name] != old[name] for name in new)

    # Windows does not replace an open file, and that shows only when its turn has come.
    for name in new:
        with started(run_command, "hold", f"out/{name}"):
            assert f"{name}: cannot write it, since it is open" in windows.error(*COMPILE)
        assert contents_of("out") == new


def test_an_input_is_not_overwritten_under_another_spelling(windows):
    shutil.copy(INT8_MODEL, "modèle.tflite")
    assert "two files" in windows.error("convert", "modèle.tflite", "-o", ".\\MODÈLE.tflite")


def test_suites_that_would_share_a_folder_are_refused(windows):
    assert "two suites" in windows.error("compare", "--suite", "A=one", "--suite", "a=other")


def test_errors_and_variables_keep_their_unicode(windows):
    assert "模型.onnx: cannot read it: No such file" in windows.error("inspect", "模型.onnx")
    windows(
        "run",
        INT8_MODEL,
        "--input",
        ROOT / "examples/shapes_input.npy",
        env={"STROP_ETDUMP": "模.etdp"},
    )
    assert Path("模.etdp").stat().st_size > 0


def test_programs_are_found_in_path(windows, tmp_path):
    (tmp_path / "outils é").mkdir()
    shutil.copy(PROGRAMS["windows"], tmp_path / "outils é/vela.exe")
    report = windows("doctor", env={"WINEPATH": f"Z:{tmp_path}/outils é"}, status=None).stdout
    assert windows("--version").stdout.split()[-1] in report and "vela.exe" in report
    assert "install arm-none-eabi-gcc.exe" in report and "apt-get" not in report


@pytest.mark.parametrize(
    ("target", "way_out"), [("cortex-m4", "qemu-system-arm.exe"), ("portable", "STROP_HOST_CC")]
)
def test_a_missing_program_comes_with_a_way_out_for_windows(windows, target, way_out):
    assert way_out in windows.error("bench", INT8_MODEL, "--target", target)


@pytest.fixture(scope="module")
def run_command(wine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a b")
    libraries = CACHE / "windows/libraries"
    output_of(
        *["x86_64-w64-mingw32-g++-posix", "-std=c++20", "-static", "-municode"],
        "-Wl,--wrap=_ZNKSt7codecvtIwciE5do_inERiPKcS3_RS3_PwS5_RS5_",  # See path_encoding.cpp.
        *(f"-I{path}" for path in [ROOT / "src", ROOT / "include", libraries / "include"]),
        Path(__file__).with_name("run_command.cpp"),
        ROOT / "build/windows/src/support/libstrop_support.a",
        libraries / "lib/libfmt.a",
        *["-o", folder / "run_command.exe"],
    )
    return launcher_for("windows", folder / "run_command.exe", folder)


@pytest.mark.parametrize("way", ["direct", "shell"])
def test_a_child_gets_its_arguments_unchanged(run_command, way):
    Path("là").mkdir()
    # Wine's cmd does not take ^" for a plain quote.
    words = [word for word in WORDS if way == "direct" or '"' not in word]
    assert run_command(way, *words, status=7).stdout.splitlines() == [*words, "là", "grüß 🙂"]


def test_a_command_that_cmd_would_cut_short_is_refused(run_command):
    assert "line break" in run_command.error("shell", "one\ntwo")


def test_a_temporary_folder_goes_whole_and_spares_what_its_links_lead_to(run_command):
    Path("sdk").mkdir()
    Path("sdk/hal.c").write_bytes(b"kept")
    with started(run_command, "temporary"):
        [temporary] = Path().glob("strop-*")
        (temporary / "link").symlink_to(Path("sdk").resolve())
        deep = temporary.joinpath(*["é" * 50] * 6)
        deep.mkdir(parents=True)
        (deep / "read-only").touch(0o444)
    assert contents_of("sdk") == {"hal.c": b"kept"}
    assert not any(temporary.glob("é*"))


def test_a_timeout_ends_the_descendants_too(run_command):
    run_command("timeout", status=1)
    time.sleep(4)
    assert contents_of(".") == {}


def test_ctrl_c_leaves_nothing_behind(run_command):
    with started(run_command, "interrupt") as process:
        process.send_signal(signal.SIGINT)
        process.communicate()
    time.sleep(4)
    assert contents_of(".") == {}
