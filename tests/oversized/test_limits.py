"""What is past a limit is refused before it is allocated."""

import pytest
from oversized.cases import CASES, run_capped
from oversized.writers import Onnx


@pytest.mark.parametrize("case", CASES, ids=str)
def test_refusal_names_the_file_the_limit_and_the_way_out(strop, tmp_path, case):
    path, arguments = case.prepare(tmp_path)
    result = run_capped(strop.program, arguments)
    assert result.returncode == 2
    assert result.stderr.startswith(f"strop: {path}")
    assert case.message in result.stderr
    assert len(result.stderr) < 1000 + len(str(path))


def test_a_costly_constant_that_makes_no_weights_is_left_to_run_time(strop, tmp_path):
    model = Onnx()
    row = model.stored((1, 1, 400_000))
    pooled = model.operator("MaxPool", [row], None, kernel_shape=[200_000])
    model.save(tmp_path / "m.onnx", [model.add(pooled, model.input((1,)))])
    assert run_capped(strop.program, ["inspect", tmp_path / "m.onnx"]).returncode == 0


def test_running_out_of_memory_names_the_file(strop, tmp_path):
    model = Onnx()
    x = model.input((8192, 16384))
    model.save(tmp_path / "m.onnx", [model.add(x, x), model.add(x, model.stored((1, 1)))])
    result = run_capped(strop.program, ["inspect", tmp_path / "m.onnx"])
    assert result.stderr.startswith(f"strop: {tmp_path / 'm.onnx'}: out of memory")
