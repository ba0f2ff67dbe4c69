"""The manual's commands work, and its links lead somewhere."""

import re
import shlex
import subprocess

import pytest
from testing.command import ROOT

PAGES = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/*.md"))


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return tmp_path


def commands_on_examples(page):
    text = (ROOT / page).read_text().replace("\\\n", " ")
    return re.findall(r"^strop (.*\bexamples/.*)$", text, re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in ["README.md", *PAGES] if commands_on_examples(p)])
def test_commands_on_the_bundled_examples(strop, checkout, page):
    for command in commands_on_examples(page):
        strop(*shlex.split(command, comments=True), cwd=checkout)


@pytest.mark.parametrize("page", ["README.md", *PAGES])
def test_links(page):
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", (ROOT / page).read_text()):
        assert ((ROOT / page).parent / link).exists(), link


def test_the_demo(strop, checkout):
    demo = [ROOT / "scripts/demo.sh", strop.program]
    printed = subprocess.check_output(demo, cwd=checkout, text=True)
    assert "counted under QEMU" in printed and "signal to noise" in printed
    written = {path.name for path in (checkout / "build/demo").iterdir()}
    assert written == {"gestures.c", "gestures.h", "gestures.html", "gestures.tflite"}
