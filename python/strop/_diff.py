from strop import _core
from strop._options import Path
from strop._report import Report


def diff(before: Path, after: Path, *, exact: bool = False, hide_env: bool = False) -> Report:
    """Compares two run directories, such as those of `Model.bench(record=...)`.

    The report is `ok` if they do not differ.

    Args:
        exact: Count renumbered temporaries as differences.
        hide_env: Leave environment variables out of the report.
    """
    return Report(_core.diff(before, after, exact, hide_env))
