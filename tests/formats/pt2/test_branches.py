"""`torch.cond`, held to PyTorch."""

import pytest
import torch
from testing.pytorch import Function, assert_matches, export


def branching(layers, x):
    """Each side gives NaN where it is not taken."""
    return torch.cond(
        x.sum() > 0,
        lambda y: (layers.linear(y) * y.sum().sqrt(), y.cos()),
        lambda y: (y * (-y.sum()).log(), y.sin()),
        [x],
    )


@pytest.mark.parametrize("decomposed", [False, pytest.param(True, marks=pytest.mark.full)])
def test_either_side_is_taken(strop, tmp_path, decomposed):
    torch.manual_seed(0)
    model, x = Function(branching, linear=torch.nn.Linear(4, 4)).eval(), torch.randn(2, 4)
    path = export(model, [x], tmp_path / "model.pt2", decomposed)
    for signed in (x, -x):
        with torch.compiler.set_stance("force_eager"):
            assert_matches(strop.infer(path, [signed]), model(signed))
