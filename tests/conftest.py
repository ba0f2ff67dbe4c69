import pytest
from testing.command import ROOT, Strop, built_program
from testing.places import find_shared, why_missing


@pytest.fixture(scope="session")
def strop():
    return built_program()


@pytest.fixture(scope="session")
def sanitized():
    """The program under ASan and UBSan. The fuzzers lie beside it."""
    program = ROOT / "build/sanitize/strop"
    if not program.exists():
        pytest.skip("needs `make sanitize`")
    return Strop(program)


class SharedFiles:
    """`shared / name` lies outside the project. A test skips where it is missing."""

    def __truediv__(self, name):
        return find_shared(name) or pytest.skip(why_missing(name))


@pytest.fixture(scope="session")
def shared():
    return SharedFiles()


@pytest.fixture(scope="session")
def browser():
    from testing.browser import chromium

    with chromium() as opened:
        yield opened
