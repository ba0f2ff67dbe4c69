"""The synthetic corpus, whose generator says what differs."""

import json
import subprocess
import sys

import pytest


def make_corpus(shared, folder, *flags):
    generator = [sys.executable, shared / "make_corpus.py", folder, "--preamble-lines=40"]
    subprocess.run([*generator, *flags], check=True)
    return json.loads((folder / "truth.json").read_text())


@pytest.mark.parametrize("renumbered", [[], ["--renumbered"]], ids=["plain", "renumbered"])
@pytest.mark.parametrize("layout", ["seed", "head"])
@pytest.mark.parametrize("style", ["gtest", "gbench", "pytest"])
def test_summary_is_the_truth(strop, shared, tmp_path, style, layout, renumbered):
    truth = make_corpus(shared, tmp_path, f"--style={style}", f"--layout={layout}", *renumbered)
    report = strop.json("diff", tmp_path / "a", tmp_path / "b", status=1)
    assert report["summary"] == truth
    assert report["total_num_diffs"] == 20
    assert report["warnings"] == []
    # The generator edits an operator or an extent, or adds a barrier, each in one place.
    assert len(report["causes"]) == 3
    diffs = [diff for test in report["test_diffs"] for diff in test["kernel_diffs"]]
    assert {(d["removed_lines"], d["new_lines"]) for d in diffs} == {(1, 1), (4, 4), (0, 1)}
    assert all(d["kernel2"]["registers"] == d["kernel1"]["registers"] + 2 for d in diffs)


@pytest.mark.parametrize("layout", ["seed", "head"])
def test_a_changed_preamble_changes_no_test(strop, shared, tmp_path, layout):
    truth = make_corpus(shared, tmp_path, "--changed=0", "--preamble-changed", f"--layout={layout}")
    assert strop.json("diff", tmp_path / "a", tmp_path / "b", status=1)["summary"] == truth
