import html
import json
from functools import cached_property
from typing import Any

from strop import _core


class Report:
    """What a job found. It prints as the command line's text, and is a page in a notebook."""

    def __init__(self, outcome: _core.Outcome) -> None:
        self._outcome = outcome

    @property
    def ok(self) -> bool:
        """False where the command exits with 1: a mismatch, a difference, or a budget exceeded."""
        return self._outcome.ok

    @cached_property
    def data(self) -> dict[str, Any]:
        """The figures, under the keys of `--json`."""
        return json.loads(self._outcome.json)

    @property
    def html(self) -> str | None:
        """The self-contained page of `--html`, which `bench` and `diff` have."""
        return self._outcome.html or None

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        return self._outcome.text.rstrip("\n")

    def _repr_html_(self) -> str | None:
        if self.html is None:
            return None
        # The frame keeps the page's styles and scripts apart from the notebook's.
        return (
            '<iframe sandbox="allow-scripts" title="strop report" '
            f'style="width: 100%; height: 48rem; border: 0" srcdoc="{html.escape(self.html)}">'
            "</iframe>"
        )
