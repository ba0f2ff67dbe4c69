import numpy as np
import pytest
import torch
from testing.command import built_program
from testing.examples import INT8_MODEL, TORCH_CALIBRATION, TORCH_MODEL

import strop


@pytest.fixture(scope="session")
def command():
    """The program, under a name that leaves `strop` to the package."""
    return built_program()


@pytest.fixture(scope="session")
def shapes():
    return strop.load(INT8_MODEL)


@pytest.fixture(scope="session")
def gestures():
    return strop.load(TORCH_MODEL)


@pytest.fixture(scope="session")
def gestures_in_torch():
    module = torch.export.load(TORCH_MODEL).module()
    return lambda x: [module(torch.tensor(x)).detach().numpy()]


@pytest.fixture(scope="session")
def samples():
    return np.load(TORCH_CALIBRATION)
