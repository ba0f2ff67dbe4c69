"""What nvFuser's own scripts write and pass: its dumps, its JSON and its flags."""

import json
import re

import pytest
from testing.runs import PREAMBLE, Run, gtest_log, gtest_run, kernel

ADD, SUB = kernel("+"), kernel("-")
CUTLASS = (
    '#include "cutlass/cutlass.h"\nusing Tile = Shape<_{}>;\nextern "C" void run_kernel() {{}}\n'
)


def launch(block=32, grid=8):
    return (
        f"Launch Parameters: BlockDim.x = {block}, BlockDim.y = -1, BlockDim.z = -1, "
        f"GridDim.x = {grid}, GridDim.y = -1, GridDim.z = -1, Smem Size = 0\n"
    )


def launching_run(path, first, later=""):
    run = Run(path)
    return run.finish(gtest_log({"A.Compiles": run.compile(ADD) + first, "A.Reuses": later}))


@pytest.mark.parametrize(
    "first, later, changed",
    [
        (launch() * 3, launch(), []),
        (launch(block=64), launch(), ["A.Compiles"]),
        (launch() + launch(grid=9), launch(), ["A.Compiles"]),
        (launch(), launch(grid=9), ["A.Reuses"]),
    ],
    ids=["repeated", "block", "second launch", "cached kernel"],
)
def test_launch_dimensions_count(strop, tmp_path, first, later, changed):
    before = launching_run(tmp_path / "a", launch(), launch())
    after = launching_run(tmp_path / "b", first, later)
    report = strop.json("diff", before, after, status=len(changed))
    assert report["summary"]["changed_tests"] == changed
    for test in report["test_diffs"]:
        assert "\n+// Launch Parameters: " in test["kernel_diffs"][0]["diff"]


def test_the_order_of_launches_counts(strop, tmp_path):
    small, large = launch(block=128), launch(block=256)
    before = launching_run(tmp_path / "a", small + large + small)
    strop("diff", before, launching_run(tmp_path / "twice", (small + large + small) * 2))
    strop("diff", before, launching_run(tmp_path / "b", small + large + large), status=1)


def test_launches_in_one_run_only_give_a_warning(strop, tmp_path):
    pair = launching_run(tmp_path / "a", launch()), launching_run(tmp_path / "b", "")
    assert "only one run has the launch dimensions of 1 kernel" in strop("diff", *pair).stderr


def test_a_cutlass_dump_is_one_kernel_with_no_preamble(strop, tmp_path):
    def run_with(name, text):
        run = Run(tmp_path / name)
        log = gtest_log({"A.B": run.compile(ADD), "A.Gemm": run.compile(ADD)})
        if text:
            (run.path / "cuda/__tmp_nvfuser_2.cu").write_text(text)
        return run.finish(log)

    base = run_with("base", CUTLASS.format(128))
    strop("diff", base, run_with("same", CUTLASS.format(128)))
    helper = CUTLASS.format(256) + "__global__ void starts() {}\n"
    for name, text in (("tile", CUTLASS.format(256)), ("helper", helper), ("native", None)):
        summary = strop.json("diff", base, run_with(name, text), status=1)["summary"]
        assert (summary["changed_tests"], summary["preamble_changed"]) == (["A.Gemm"], False)


@pytest.mark.parametrize("prefix", ["var", "f4x2_"])
def test_opaque_and_packed_scalars_may_be_renumbered(strop, tmp_path, prefix):
    def run_with(first, second, used):
        body = f"  T {prefix}{first};\n  T {prefix}{second};\n  T0[0] = {prefix}{used};\n"
        return gtest_run(tmp_path / f"{first}{second}{used}", {"A.B": [body]})

    base = run_with(3, 4, 3)
    strop("diff", base, run_with(5, 6, 5))
    strop("diff", base, run_with(3, 4, 4), status=1)


@pytest.mark.parametrize("case", ["nvfuser_cutlass", "nvfuser_var"])
def test_the_reported_false_alarms(strop, shared, case):
    strop("diff", shared / "faults" / case / "a", shared / "faults" / case / "b")


def test_a_ptx_file_that_only_one_run_has_lost_is_an_error(strop, tmp_path):
    before, after = (gtest_run(tmp_path / n, {"A.B": [{"body": ADD, "ptx": "ret;"}]}) for n in "ab")
    (after / "ptx/__tmp_nvfuser_1.ptx").unlink()
    assert "its PTX, which is gone" in strop.error("diff", before, after)
    (before / "ptx/__tmp_nvfuser_1.ptx").unlink()
    strop("diff", before, after)


@pytest.mark.parametrize(
    "line, page",
    [
        ("A B -o out.html --html --hide-diffs", "out.html"),
        ("A B --html -o out.html", "out.html"),
        ("--html out.html A B", "out.html"),
        ("A B -o out.html", "out.html"),
        ("A B --html --hide-diffs", "codediff_1234abcd_5678abcd_unit.html"),
        ("--html A B --hide-diffs", "codediff_1234abcd_5678abcd_unit.html"),
        ("A B --html", "codediff_1234abcd_5678abcd_unit.html"),
    ],
)
def test_html_is_a_flag_or_names_the_page(strop, tmp_path, line, page):
    runs = {
        "A": gtest_run(tmp_path / "1234abcd/unit", {"A.B": [ADD]}),
        "B": gtest_run(tmp_path / "5678abcd/unit", {"A.B": [SUB]}),
    }
    result = strop("diff", *(runs.get(word, word) for word in line.split()), cwd=tmp_path, status=1)
    assert [path.name for path in tmp_path.iterdir() if path.is_file()] == [page]
    assert ("@@" in result.stdout) == ("--hide-diffs" not in line)


def test_an_option_is_never_taken_for_a_file(strop, tmp_path):
    run = gtest_run(tmp_path / "a", {"A.B": [ADD]})
    assert "value is missing" in strop.error("diff", run, run, "--json", "--exact", cwd=tmp_path)


def parsed(run, tests, **fields):
    """Writes the JSON that `codediff.py parse` makes of `run`. `tests` has each one's kernel."""
    note = "typedef int nvfuser_index_t; // NOTE: index type hard-coded as int for display only"

    def entry(number):
        name = f"__tmp_nvfuser_{number}"
        head, code = (run / f"cuda/{name}.cu").read_text().split("__global__")
        return re.sub("typedef .*", note, head).rstrip(), {
            "filename": f"{name}.cu",
            "code": re.sub(r"nvfuser_\d+", "nvfuser_N", "__global__" + code).rstrip(),
            "ptx": (run / f"ptx/{name}.ptx").read_text().rstrip(),
            "ptxas_info": "ptxas info    : Used 32 registers\n",
            "launch_params_str": launch() * 2,
            "index_type": re.search(r"typedef (\w+)", head)[1],
        }

    times = {"gpu_time": "34.0", "gpu_time_unit": "us", "cpu_time": "1.53", "cpu_time_unit": "ms"}
    document = {
        "directory": str(run),
        "git": {"full_hash": "1234abcd" * 5, "diff": None, "title": "Tune"},
        "name": run.name,
        "command": "bin/tests hunter2\n",
        "command_type": "GOOGLETEST",
        "exit_code": 0,
        "env": "LANG=C\nDBPASS=hunter2\n",
        "gpu_names": ["H100\n"],
        "nvcc_version": None,
        "kernel_map": {
            name: {
                "name": name,
                "kernels": [entry(number)[1]],
                "passed": True,
                "benchmark_result": times | {"iterations": "2007"},
            }
            for name, number in tests.items()
        },
        "preamble": entry(1)[0],
    }
    path = run.with_suffix(".json")
    path.write_text(json.dumps(document | fields))
    return path


def test_the_json_of_codediff_parse_is_a_run(strop, tmp_path):
    def dumped(body, **more):
        return [{"body": body, "ptx": "ret;", **more}]

    tests = {"A.Same": dumped(ADD), "A.Code": dumped(ADD), "A.Index": dumped(ADD)}
    before = gtest_run(tmp_path / "a", tests)
    tests = {
        "A.Code": dumped(SUB),
        "A.Index": dumped(ADD, index_type="long"),
        "A.Same": dumped(ADD),
    }
    after = gtest_run(tmp_path / "b", tests)
    before_json = parsed(before, {"A.Same": 1, "A.Code": 2, "A.Index": 3})
    after_json = parsed(after, {"A.Code": 1, "A.Index": 2, "A.Same": 3})

    strop("diff", after, after_json)
    for pair in ((before, after_json), (before_json, after_json)):
        report = strop.json("diff", *pair, status=1)
        assert report["summary"]["changed_tests"] == ["A.Code", "A.Index"]
        assert not report["summary"]["preamble_changed"]
    run = report["run2"]
    assert (run["command"], run["gpu_names"]) == ("bin/tests ***", ["H100"])
    assert run["kernel_map"]["A.Same"]["benchmark_result"]["gpu_time"] == pytest.approx(0.034)
    assert run["kernel_map"]["A.Same"]["kernels"][0]["registers"] == 32

    other = gtest_run(tmp_path / "c", {"A.Same": dumped(ADD, preamble=PREAMBLE + "int more;\n")})
    summary = strop.json("diff", before_json, parsed(other, {"A.Same": 1}), status=1)["summary"]
    assert (summary["changed_tests"], summary["preamble_changed"]) == ([], True)


@pytest.mark.parametrize(
    "fields, message",
    [
        ({"exit_code": 139}, "signal 11"),
        ({"exit_code": -1073741819}, "status -1073741819"),
        ({"kernel_map": {}}, "it holds no test"),
        ({"kernel_map": []}, "it is damaged"),
        ({"kernel_map": {"A.B": {"kernels": [{"filename": "a.cu"}]}}}, "no __global__ function"),
    ],
)
def test_json_of_a_broken_run_is_an_error(strop, tmp_path, fields, message):
    run = gtest_run(tmp_path / "a", {"A.B": [{"body": ADD, "ptx": "ret;"}]})
    error = strop.error("diff", run, parsed(run, {"A.B": 1}, **fields))
    assert message in error
    assert "a.json" in error
