"""Exports models with the real PyTorch, and holds strop to what they compute."""

import warnings

import numpy as np
import torch
from torch import nn


class Function(nn.Module):
    """A module that calls `function(layers, *inputs)`, where `layers` holds the named modules."""

    def __init__(self, function, **layers):
        super().__init__()
        self.function = function
        for name, layer in layers.items():
            self.add_module(name, layer)

    def forward(self, *inputs):
        return self.function(self, *inputs)


def export(model, inputs, path, decomposed=False, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.export.export(model, tuple(x.clone() for x in inputs), **options)
        torch.export.save(program.run_decompositions() if decomposed else program, path)
    return path


def assert_matches(outputs, expected):
    """`expected` is what a model returned: a tensor, several, or a dictionary that names them."""
    if isinstance(expected, torch.Tensor):
        expected = [expected]
    named = expected if isinstance(expected, dict) else dict(enumerate(expected))
    wrong = []
    for output, (name, tensor) in zip(outputs, named.items(), strict=True):
        wanted = tensor.detach().numpy()
        finite = np.abs(wanted[np.isfinite(wanted)].astype(float))
        tolerance = 1e-4 * finite.max(initial=0)
        is_alike = output.shape == wanted.shape and output.dtype == wanted.dtype
        if not is_alike or not np.allclose(output, wanted, 0, tolerance, equal_nan=True):
            wrong.append(name)
    assert not wrong, f"these outputs differ from PyTorch's: {wrong}"


def check_against_pytorch(strop, folder, model, inputs, decomposed=False):
    path = export(model.eval(), inputs, folder / "model.pt2", decomposed)
    assert_matches(strop.infer(path, inputs), model(*(x.clone() for x in inputs)))
