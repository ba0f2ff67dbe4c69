"""CSV files as spreadsheets, pandas and NumPy save them."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from testing.command import seeds
from testing.pytorch import export

X = np.random.default_rng(0).normal(scale=900, size=(12, 3)).round(2)
FRAME = pd.DataFrame(X, columns=["ax", "ay", "az"])


def written(text):
    Path("a.csv").write_text(text)
    return "a.csv"


@pytest.mark.parametrize("seed", seeds(24, 600))
def test_any_dialect_gives_the_clean_files_result(echo, fed, seed):
    random = np.random.default_rng(seed)

    def pick(*choices):
        return choices[random.integers(len(choices))]

    width, length = pick(1, 2, 3), pick(1, 2, 12)
    delimiter, mark = pick((",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ","))
    mark = "." if width == 1 else mark
    rows = [[f"{x:.2f}".replace(".", mark) for x in row] for row in X[:length, :width]]
    rows.insert(random.integers(length + 1), pick([], [""] * width))
    titles = pick([], [["Sensor log"]], [["Run 7", *[""] * (width - 1)], []])
    header = pick([], [["a x", 'a "y"', "a;\nz"][:width]])
    encoding = pick("utf-8", "utf-8-sig", "utf-16")
    with Path("a.csv").open("w", encoding=encoding, newline="") as file:
        quoting, ending = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL), pick("\n", "\r\n")
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting, lineterminator=ending)
        writer.writerows(titles + header + rows)
    given = fed(echo([1, width]), "a.csv", "--frames")
    assert_array_equal(given[:, 0], X[:length, :width].astype("f"))


@pytest.mark.parametrize(
    "save",
    [
        lambda path: FRAME.to_csv(path),
        lambda path: pd.DataFrame(X).to_csv(path),
        lambda path: FRAME.to_csv(path, index=False, decimal=","),
        lambda path: FRAME.map("{:,.2f}".format).to_csv(path, index=False),
        lambda path: np.savetxt(path, X, header="ax ay az"),
        lambda path: np.savetxt(path, X, "%10.2f"),
        lambda path: np.savetxt(path, X, delimiter=",", header="ax,ay,az"),
    ],
)
def test_what_pandas_and_numpy_write(echo, fed, save):
    save("a.csv")
    assert_array_equal(fed(echo([1, 3]), "a.csv")[:, 0], X.astype("f"))


def test_choosing_columns(echo, fed):
    FRAME.assign(time="12:00").to_csv("a.csv", index=False)
    for flags, columns in (
        (["--columns", "az,ax"], [2, 0]),
        (["--columns", "2-3"], [1, 2]),
        (["--drop-columns", "ay,time"], [0, 2]),
    ):
        assert_array_equal(fed(echo([1, 2]), "a.csv", *flags)[:, 0], X[:, columns].astype("f"))


def test_tables_must_agree_on_the_order_of_their_columns(strop, classifier):
    model, _ = classifier([1, 3])
    Path("all").mkdir()
    FRAME.to_csv("all/a.csv"), FRAME[["ay", "ax", "az"]].to_csv("all/b.csv")
    for flags in (["--input", "all"], ["--calibrate", "all/a.csv", "--input", "all/b.csv"]):
        assert "all/b.csv: its columns are ay, ax, az" in strop.error("run", model, *flags)
        strop("run", model, *flags, "--columns", "AX,ay,az")


def test_rows_as_time_steps(strop, echo, fed):
    FRAME.to_csv("a.csv", index=False)
    planar = sliding_window_view((X - [1, 2, 3]) / 10, 4, axis=0)[::2, None]
    flags = ["--hop", 2, "--mean", "1,2,3", "--std", 10]
    assert_allclose(fed(echo([1, 3, 4]), "a.csv", *flags), planar, rtol=1e-6)
    assert_allclose(fed(echo([1, 4, 3]), "a.csv", *flags), planar.swapaxes(2, 3), rtol=1e-6)

    flat = echo([1, 12])
    assert "--rows steps" in strop.error("run", flat, "--input", "a.csv")
    assert "--layout" in strop.error("run", flat, "--input", "a.csv", "--rows", "steps")
    given = fed(flat, "a.csv", "--rows", "steps", "--layout", "channels-last")
    assert_array_equal(given, X.reshape(3, 1, 12).astype("f"))
    assert "--remainder pad" in strop.error("run", echo([1, 20, 3]), "--input", "a.csv")


def test_rows_fill_a_batch(echo, fed):
    FRAME.to_csv("a.csv", index=False)
    assert_array_equal(fed(echo([4, 3]), "a.csv"), X.reshape(3, 4, 3).astype("f"))


def test_an_input_for_each_column(fed, tmp_path):
    class TwoColumns(torch.nn.Module):
        def forward(self, az, ax):
            return az - 2 * ax

    model = export(TwoColumns(), (torch.zeros(1, 1), torch.ones(1, 1)), tmp_path / "two.pt2")
    FRAME.to_csv("a.csv", index=False)
    assert_allclose(fed(model, "a.csv").ravel(), X[:, 2] - 2 * X[:, 0], rtol=1e-5)


def test_whole_numbers_for_a_quantized_input(strop, echo, fed):
    model = echo([2], np.int8, 0.5, 3)
    assert fed(model, written("1.5,-2\n")).tolist() == [6, -1]
    assert "--numbers" in strop.error("run", model, "--input", written("4,-2\n"))
    assert fed(model, "a.csv", "--numbers", "real").tolist() == [11, -1]
    assert fed(model, "a.csv", "--numbers", "stored").tolist() == [4, -2]


def test_flags_settle_what_is_in_doubt(echo, fed):
    table = written("1,234\t5\n")
    assert fed(echo([2]), table, "--decimal", "point").tolist() == [1234, 5]
    assert_allclose(fed(echo([2]), table, "--decimal", "comma"), [1.234, 5])
    assert fed(echo([2]), written("1,5\n2,25\n"), "--decimal", "comma").tolist() == [1.5, 2.25]
    assert fed(echo([3]), written("0,1,2\n4,5,6\n"), "--header", "yes").tolist() == [4, 5, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("a,b,c\n", "text"),
        ("a,b,c\n1,2,3\n\n4,,6\n", "line 4, column 'b': the cell is empty"),
        ("a,b,c\n1,,\n4,5,6\n7,8,9\n", "line 2, column 'b': the cell is empty"),
        ("1,,\n4,5,6\n7,8,9\n", "line 1, column 2: the cell is empty"),
        ("a,b,c\nNA,NA,NA\n4,5,6\n7,8,9\n", "line 2, column 'a': 'NA' is not a number"),
        ("a,b,c\n1,2,3\n4,5,6,7\n1,2,3\n", "line 3 has 4 cells"),
        ("1,2,3\n4,x,6\n7,8,9\n1,2,3\n", "line 2, column 2: 'x' is not a number"),
        ('1,2,3\n4,"5,6\n7,8,9\n', "a quote after line 1 never closes"),
        ("1.5;2,5;3\n", "one decimal mark"),
        ("1,234\t5\t6\n", "--decimal"),
        ("0,1,2\n4,5,6\n", "--header"),
        ("a,b,c,d\n1,2,3,4\n", "4 columns ('a', 'b', 'c', 'd')"),
        ("a,b,c,kind\n1,2,3,cat\n", "--label-column"),
        ("GIF89a\0\0", "it is not text"),
    ],
)
def test_bad_tables(strop, echo, text, message):
    printed = strop.error("run", echo([1, 3]), "--input", written(text))
    assert printed.startswith("strop: a.csv: ") and message in printed
