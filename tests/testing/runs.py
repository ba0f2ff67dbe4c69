"""Writes small run directories in nvFuser's layout."""

PREAMBLE = "__device__ float twice(float x) {\n  return 2 * x;\n}\n"


def kernel(operator="+", extent=4, first=3):
    """A kernel's statements. Its temporaries are numbered from `first`."""
    index, value = f"i{first}", f"f{first + 1}"
    return (
        f"  for(nvfuser_index_t {index} = 0; {index} < {extent}LL; ++{index}) {{\n"
        f"    float {value};\n"
        f"    {value} = T0[{index}] {operator} T1[{index}];\n"
        f"    T2[{index}] = {value};\n"
        "  }\n"
    )


def cuda_file(name, body, index_type="int", preamble=PREAMBLE):
    parameters = ", ".join(f"Tensor<float, 1, 1> T{i}" for i in range(3))
    return (
        f"namespace nvf {{\ntypedef {index_type} nvfuser_index_t;\n{preamble}}} // namespace nvf\n"
        "namespace nvf {\n// Codegen generated code\n"
        f"__global__ void {name}({parameters}) {{\n{body}}}\n\n}} // namespace nvf\n"
    )


class Run:
    """`compile` dumps a kernel and returns what nvFuser would print; `finish` takes the log."""

    def __init__(self, path):
        self.path = path
        self.count = 0
        for folder in ("cuda", "ptx"):
            (path / folder).mkdir(parents=True)

    def compile(self, body, registers=32, ptx=None, **options):
        self.count += 1
        name = f"nvfuser_{self.count}"
        symbol = f"_ZN3nvf{len(name)}{name}ENS_6TensorIfLi1ELi1EEES1_S1_"
        (self.path / f"cuda/__tmp_{name}.cu").write_text(cuda_file(name, body, **options))
        log = (
            f"PRINTING: __tmp_{name}.cu\n"
            f"ptxas info    : Compiling entry function '{symbol}' for 'sm_80'\n"
            f"ptxas info    : Used {registers} registers, 424 bytes cmem[0]\n"
        )
        if ptx is None:
            return log
        text = f"// {name}\n.visible .entry {symbol}(\n)\n{{\n{ptx}\n}}\n"
        (self.path / f"ptx/__tmp_{name}.ptx").write_text(text)
        return f"{log}PRINTING: __tmp_{name}.ptx\n"

    def finish(self, log, command_type="GOOGLETEST", **files):
        usual = {"command": "bin/tests\n", "exitcode": "0\n", "env": "LANG=C\n"}
        for name, text in (usual | {"stdout": log, "command_type": command_type} | files).items():
            (self.path / name).write_text(text)
        return self.path


def gtest_log(outputs, failed=()):
    log = f"[==========] Running {len(outputs)} tests from 1 test suite.\n"
    for name, output in outputs.items():
        verdict = "[  FAILED  ]" if name in failed else "[       OK ]"
        log += f"[ RUN      ] {name}\n{output}{verdict} {name} (3 ms)\n"
    log += f"[==========] {len(outputs)} tests from 1 test suite ran. (9 ms total)\n"
    return log + "".join(f"[  FAILED  ] {name}\n" for name in failed)


def gtest_run(path, tests, failed=(), **files):
    """`tests` maps each name to its kernels: their statements, or the arguments of `compile`."""
    run = Run(path)
    outputs = {
        name: "".join(run.compile(**k) if isinstance(k, dict) else run.compile(k) for k in kernels)
        for name, kernels in tests.items()
    }
    return run.finish(gtest_log(outputs, failed), **files)


def benchmark_run(path, benchmarks):
    """`benchmarks` maps each name to its kernels and the time of each repetition, as "3.1 us"."""
    run = Run(path)
    log = ""
    for name, (kernels, times) in benchmarks.items():
        for time in times:
            log += "".join(map(run.compile, kernels)) + f"{name}   {time}   1.00 ms   100\n"
    return run.finish(log, "GOOGLEBENCH")
