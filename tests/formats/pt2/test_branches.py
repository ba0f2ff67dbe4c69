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


def test_both_sides_are_searched_behind_an_unsupported_condition(strop, tmp_path):
    def unsupported(_layers, x):
        sides = (lambda y: torch.special.bessel_j0(y), lambda y: torch.special.airy_ai(y))
        return torch.cond(x.nonzero().sum() > 0, *sides, [x])

    path = export(
        Function(unsupported),
        [torch.ones(4)],
        tmp_path / "model.pt2",
        False,
    )
    message = strop.error("run", path)
    assert "3 unsupported operators" in message
    assert all(name in message for name in ("nonzero", "bessel_j0", "airy_ai"))
