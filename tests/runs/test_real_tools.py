"""Logs that the real tools print."""

import re
import shutil
import subprocess
import sys

import pytest
from testing.runs import Run, kernel

SPILLING_KERNEL = """
__global__ void spilling(float* data, int n) {
  __shared__ float tile[100];
  float sums[64];
  for (int i = 0; i < 64; ++i) sums[i] = data[i * n];
  for (int k = 0; k < n; ++k) {
    for (int i = 0; i < 64; ++i) sums[i] = sums[i] * data[k] + sums[63 - i];
  }
  for (int i = 0; i < 64; ++i) tile[threadIdx.x] = data[i * n] = sums[i] + tile[i];
}
"""

PYTEST_MODULE = """
import pytest
def dump(number): print(f"PRINTING: __tmp_nvfuser_{number}.cu")
def test_quiet(): pass
@pytest.mark.parametrize("text", ["a [b] <i>"])
def test_odd(text): dump(1); dump(2); print("no line feed", end="")
def test_fails(): dump(3); print("PASSED"); assert False
def test_skips(): dump(4); pytest.skip("why (not)")
"""

GTEST_PROGRAM = """
#include <gtest/gtest.h>
void dump(int number) { printf("PRINTING: __tmp_nvfuser_%d.cu\\n", number); }
TEST(A, Skips) { dump(1); GTEST_SKIP(); }
TEST(A, Passes) { dump(2); dump(3); printf("no line feed"); }
struct B : testing::TestWithParam<int> {};
TEST_P(B, Fails) { dump(4); FAIL(); }
INSTANTIATE_TEST_SUITE_P(Some, B, testing::Values(7));
"""

BENCHMARK_PROGRAM = """
#include <benchmark/benchmark.h>
#include <cstdio>
void run(benchmark::State& state) {
  static int number = 0;
  printf("PRINTING: __tmp_nvfuser_%d.cu\\n", ++number);
  for (auto _ : state) benchmark::DoNotOptimize(number);
  state.counters["items"] = 3;
}
void broken(benchmark::State& state) { state.SkipWithError("no GPU"); }
BENCHMARK(run)->Name("reduce")->Iterations(1000)->Repetitions(3);
BENCHMARK(run)->Name("reduce mean")->Iterations(1000)->Unit(benchmark::kMillisecond);
BENCHMARK(broken);
"""


def read_tests(strop, folder, log, command_type):
    run = Run(folder / "run")
    for _ in set(re.findall(r"__tmp_nvfuser_\d+\.cu", log)):
        run.compile(kernel())
    run.finish(log, command_type)
    return strop.json("diff", run.path, run.path)["run1"]["kernel_map"]


def outline(tests):
    return {name: (test["outcome"], len(test["kernels"])) for name, test in tests.items()}


def output_of(*command, cwd):
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False).stdout


def build(folder, source, *libraries):
    (folder / "main.cpp").write_text(source)
    subprocess.run(["c++", "main.cpp", *libraries, "-pthread"], cwd=folder, check=True)
    return folder / "a.out"


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="needs nvcc")
def test_ptxas(strop, tmp_path):
    (tmp_path / "kernel.cu").write_text(SPILLING_KERNEL)
    command = ["nvcc", "-cubin", "-arch=sm_80", "-maxrregcount=32", "-Xptxas", "-v", "kernel.cu"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    tests = read_tests(strop, tmp_path, f"PRINTING: __tmp_nvfuser_1.cu\n{log}", "UNKNOWN")
    [parsed] = tests["Ungrouped Kernels"]["kernels"]
    assert (parsed["mangled_name"], parsed["arch"]) == ("_Z8spillingPfi", "sm_80")
    assert (parsed["registers"], parsed["smem_bytes"]) == (32, 400)
    for figure in ("stack frame", "spill store", "spill load"):
        printed = int(re.search(rf"(\d+) bytes {figure}", log)[1])
        assert parsed[f"{figure.replace(' ', '_')}_bytes"] == printed > 0
    assert parsed["cmem_bank_bytes"][0] == int(re.search(r"(\d+) bytes cmem\[0\]", log)[1])


def test_pytest(strop, tmp_path):
    (tmp_path / "test_x.py").write_text(PYTEST_MODULE)
    log = output_of(sys.executable, "-m", "pytest", "-v", "-s", "--color=yes", "-rA", cwd=tmp_path)
    assert outline(read_tests(strop, tmp_path, log, "PYTEST")) == {
        "test_x.py::test_quiet": ("passed", 0),
        "test_x.py::test_odd[a [b] <i>]": ("passed", 2),
        "test_x.py::test_fails": ("failed", 1),
        "test_x.py::test_skips": ("skipped", 1),
    }


@pytest.mark.full
def test_googletest(strop, tmp_path):
    program = build(tmp_path, GTEST_PROGRAM, "-lgtest_main", "-lgtest")
    log = output_of(program, "--gtest_color=yes", cwd=tmp_path)
    assert outline(read_tests(strop, tmp_path, log, "GOOGLETEST")) == {
        "A.Skips": ("skipped", 1),
        "A.Passes": ("passed", 2),
        "Some/B.Fails/0": ("failed", 1),
    }


@pytest.mark.full
@pytest.mark.parametrize("aggregates_only", ["false", "true"])
def test_google_benchmark(strop, tmp_path, aggregates_only):
    program = build(tmp_path, BENCHMARK_PROGRAM, "-lbenchmark_main", "-lbenchmark")
    flags = ["--benchmark_color=true", f"--benchmark_report_aggregates_only={aggregates_only}"]
    tests = read_tests(strop, tmp_path, output_of(program, *flags, cwd=tmp_path), "GOOGLEBENCH")
    assert outline(tests) == {
        "reduce/iterations:1000/repeats:3": ("passed", 3),
        "reduce mean/iterations:1000": ("passed", 1),
        "broken": ("failed", 0),
    }
    assert tests["reduce/iterations:1000/repeats:3"]["benchmark_result"]["repetitions"] == 3
