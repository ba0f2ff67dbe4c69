"""Every example in the manual works as it is written, and its links and paths lead somewhere."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from testing.command import ROOT, output_of

PAGES = [
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "examples/*.md", "docs/**/*.md")
    for path in sorted(ROOT.glob(pattern))
]

# Lines that run elsewhere, by how they start.
NOT_RUN_HERE = (
    "make",  # These tests run under it, and `test_the_demo` has the demo's script.
    "export PATH=",  # The fixture does the same.
    "pip install",  # tests/python/test_wheel.py.
    # Needs nvFuser; tests/diff/test_compare.py stands in.
    "strop compare --suite tests=bin/test_nvfuser",
)

GESTURES = "examples/gestures.pt2 --calibrate examples/gestures_calibration.npy"

SHAPES = "examples/shapes.tflite --name shapes"

# What a page's C snippets call, where that is not `SHAPES` as it is.
C_MODELS = {
    "README.md": f"{GESTURES} --name gestures",
    "docs/board.md": f"{SHAPES} --with-benchmark",
    "docs/firmware.md": f"{SHAPES} --stepwise --separate-io --separate-state --fast-ram 2K",
}

C_SURROUNDINGS = """
#include <stdio.h>
void uart_write(const char *text, size_t size) {{ fwrite(text, 1, size, stdout); }}
{definitions}
int main(void) {{
  static _Alignas(8) const int8_t input[4096];
{statements}
  return failed;
}}
"""


def blocks_of(page):
    return re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture
def checkout(strop, tmp_path, monkeypatch):
    """The current folder: a built clone, on a branch one commit ahead of main."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "docs").mkdir()
    monkeypatch.chdir(tmp_path)
    commit = [
        "-c",
        "user.name=A",
        "-c",
        "user.email=a@example.org",
        "commit",
        "--allow-empty",
        "-m.",
    ]
    for step in (["init", "-bmain"], ["add", "."], commit, ["switch", "-cwork"], commit):
        output_of("git", *step)
    output_of("git", "update-ref", "refs/remotes/origin/main", "main")

    (tmp_path / "build").mkdir()
    (tmp_path / "build/release").symlink_to(strop.program.parent)
    monkeypatch.setenv("PATH", str(strop.program.parent), prepend=os.pathsep)
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    return tmp_path


def run_line(line):
    shell = ["bash", "-o", "pipefail", "-c", line]
    result = subprocess.run(shell, capture_output=True, text=True, timeout=600, check=False)
    assert result.returncode == line.endswith("# exits with 1"), line + result.stderr
    return result.stdout


def check_transcript(text):
    """Figures vary with the compiler, so only words must match. An ellipsis stands for any."""
    command, shown = text.removeprefix("$ ").split("\n", 1)
    pattern = ".*".join(words_of(part) for part in shown.split("…"))
    assert re.fullmatch(pattern, words_of(run_line(command)))


def words_of(text):
    return " ".join(re.findall("[a-z]+", text))


def check_c(snippets, model):
    """They run here on the model's portable form."""
    run_line(f"strop compile {model} --target portable -o c")
    lines = "".join(snippets).splitlines()
    definitions = [line for line in lines if line.startswith(("#", "static"))]
    statements = [line for line in lines if line not in definitions]
    source = C_SURROUNDINGS.format(
        definitions="\n".join(definitions), statements="\n".join(statements)
    )
    warnings = ["-Wall", "-Werror", "-Wno-unused-variable"]
    output_of("cc", *warnings, "-Ic", *Path("c").glob("*.c"), "-xc", "-", "-lm", input=source)
    output_of("./a.out")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page)])
def test_examples(checkout, page):
    variables = {}
    for language, text in blocks_of(page):
        if language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                if line and not line.startswith(("#", *NOT_RUN_HERE)):
                    run_line(line)
        elif language == "python":
            exec(compile(text, page, "exec"), variables)
        elif language == "console":
            check_transcript(text)
        elif language == "yaml":
            run_line(" ".join(re.search(r"run: >\n((?: {10}.*\n)+)", text)[1].split()))
            assert (checkout / re.search(r"path: ([\w.]+)", text)[1]).exists()
        elif language == "json" and '"core"' in text:
            (checkout / "board.json").write_text(text)
        elif language == "json":
            (checkout / "recipe.json").write_text(text)
            run_line(f"strop inspect {GESTURES} --io float --recipe recipe.json")
        elif language == "cmake":
            built = (ROOT / "examples/firmware/CMakeLists.txt").read_text()
            assert set(text.splitlines()) <= set(built.splitlines())
        else:
            assert language in ("", "c"), f"nothing here runs {language}"
    if snippets := [text for language, text in blocks_of(page) if language == "c"]:
        check_c(snippets, C_MODELS.get(page, SHAPES))


@pytest.mark.parametrize("page", PAGES)
def test_links_and_paths(page):
    text = (ROOT / page).read_text()
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / link if link else ROOT / page
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", t.replace(" ", "-")) for t in titles], anchor

    folders = {path.name: path.parent for top in ("src", ".") for path in (ROOT / top).iterdir()}
    for path, first in re.findall(r"`((\w+)/[\w/]*(?:/|\.(?:cpp|h|py|sh|txt)))`", text):
        assert first not in folders or first == "build" or (folders[first] / path).exists(), path


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {index.parent / link for link in re.findall(r"\]\(([^)#]+)", index.read_text())}
    assert set(ROOT.glob("docs/**/*.md")) - listed == {index}


def test_pages_that_the_source_names_exist():
    folders = ["bench", "cmake", "examples", "include", "python", "scripts", "src"]
    named = output_of("grep", "-rIEoh", r"docs/[a-z/-]+\.md", *folders, cwd=ROOT).split()
    assert named and [page for page in set(named) if not (ROOT / page).exists()] == []


def test_the_demo(strop, checkout):
    printed = output_of(ROOT / "scripts/demo.sh", strop.program)
    assert "counted under QEMU" in printed and "signal to noise" in printed
    written = {path.name for path in (checkout / "build/demo").iterdir()}
    assert written == {"gestures.c", "gestures.h", "gestures.html", "gestures.tflite"}
