import functools

import pytest


@pytest.fixture(scope="session")
def package_for(strop, classifier, tmp_path_factory):
    """The classifier's package for an SDK, as `net`. Its folder has another name."""

    @functools.cache
    def write(sdk):
        folder = tmp_path_factory.mktemp("libraries") / "my-model"
        strop("compile", classifier, "--package", sdk, "--name=net", "--no-verify", "-o", folder)
        return folder

    return write
