"""`strop eval` on folders and tables, against torchvision's ImageFolder and NumPy."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pandas as pd
import pytest
from PIL import Image
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from testing.recordings import write_wav
from torchvision import datasets, transforms

NAMES = np.array(["Zebra", "ant", "bee"])
X = np.random.default_rng(0).normal(size=(30, 4)).round(3)
Y = np.arange(30) % 3
CLIPS = ("--input", "clips", "--range", "-1,1")


def write_images(names):
    pixels = np.random.default_rng(0).integers(0, 256, (8 * len(names), 5, 6, 3), np.uint8)
    for index, image in enumerate(pixels):
        folder = Path("photos", names[index % len(names)])
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{index}.{'png' if index % 2 else 'jpg'}")
    return ["--input", "photos", "--range", "0,1"]


def accuracy_of(x, weights, labels):
    return pytest.approx(np.mean((x.reshape(len(x), -1) @ weights).argmax(1) == labels))


def test_a_folder_of_images(strop, classifier):
    model, weights = classifier([1, 3, 5, 6])
    flags = write_images(NAMES)
    dataset = datasets.ImageFolder("photos", transforms.ToTensor())
    x, y = np.array([image for image, _ in dataset]), np.array(dataset.targets)
    for litter in (".DS_Store", "ant/Thumbs.db", "ant/._1.png", "README.md"):
        Path("photos", litter).write_text("?")

    report = strop.json("eval", model, *flags, "--calibrate", "photos")
    assert report["float_accuracy"] == accuracy_of(x, weights, y)
    assert report["class_names"] == dataset.classes
    assert [one["flag"] for one in report["data"]] == ["--calibrate", "--input", "--labels"]
    text = " ".join(strop("eval", model, *flags).stdout.split())
    for fact in ("24 files", "0 to 255 scaled to 0 to 1", "skipped .DS_Store", "Zebra, ant, bee"):
        assert fact in text

    Path("photos/classes.txt").write_text("bee\r\nant\r\nZebra\r\n")
    report = strop.json("eval", model, *flags, "--classes", "photos/classes.txt")
    assert report["accuracy"] == accuracy_of(x, weights, 2 - y)
    assert "classes.txt: it is text" in strop.error("eval", model, *flags)


@pytest.mark.parametrize("names", [["ant", "bee"], ["1", "10", "2"]])
def test_an_order_in_doubt_is_asked_for(strop, classifier, names):
    model, _ = classifier([1, 3, 5, 6])
    flags = write_images(names)
    assert "--classes" in strop.error("eval", model, *flags)
    assert strop.json("eval", model, *flags, "--labels", "none")["accuracy"] is None
    report = strop.json("eval", model, *flags, "--classes", ",".join(["other", *names][-3:]))
    assert report["classes"][-1]["expected"] == 8


def test_a_folder_of_sounds(strop, classifier):
    model, weights = classifier([1, 16])
    clips = np.random.default_rng(0).integers(-9000, 9000, (9, 32))
    clips[0, 10:] = 0
    for index, clip in enumerate(clips):
        write_wav(f"clips/{NAMES[index // 3]}/{index}.wav", clip[: 10 if index == 0 else 32])
    windows, labels = (np.delete(a, 1, 0) for a in (clips.reshape(-1, 16), np.arange(18) // 6))
    report = strop.json("eval", model, *CLIPS)
    assert (report["samples"], report["accuracy"]) == (17, accuracy_of(windows, weights, labels))
    assert "steps of zeros added at the end: 6" in report["data"][0]["steps"]

    # A table gives each file its label, in any order.
    files = pd.DataFrame({"file": [f"{i}.wav" for i in range(9)], "label": 2 - np.arange(9) // 3})
    files[::-1].to_csv("labels.csv", index=False)
    report = strop.json("eval", model, *CLIPS, "--labels", "labels.csv")
    assert report["accuracy"] == accuracy_of(windows, weights, 2 - labels)
    files[1:].to_csv("labels.csv", index=False)
    message = strop.error("eval", model, *CLIPS, "--labels", "labels.csv")
    assert "no label for clips/Zebra/0.wav" in message


@pytest.mark.parametrize("batch", [1, 5])
@pytest.mark.parametrize("labels", [Y, NAMES[Y]])
def test_a_table_with_a_column_of_labels(strop, classifier, labels, batch):
    model, weights = classifier([batch, 4])
    table = pd.DataFrame(X, columns=list("abcd")).assign(kind=labels)
    table[["a", "kind", *"bcd"]].to_csv("a.csv", sep=";", decimal=",", index=False)
    flags = ["--input", "a.csv", "--calibrate", "a.csv", "--label-column", "kind"]
    assert strop.json("eval", model, *flags)["float_accuracy"] == accuracy_of(X, weights, Y)


def test_no_window_holds_two_labels(strop, classifier):
    model, weights = classifier([1, 3, 4])
    pd.DataFrame(X, columns=list("abcd")).assign(y=np.arange(30) // 10).to_csv("a.csv")
    windows = X.reshape(3, 10, 4)[:, :9].reshape(9, 12)
    report = strop.json("eval", model, "--input", "a.csv", "--label-column", "y")
    assert report["accuracy"] == accuracy_of(windows, weights, np.arange(9) // 3)


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("y.txt", lambda path: np.savetxt(path, Y)),
        ("y.txt", lambda path: np.savetxt(path, np.eye(3)[Y])),
        ("y.txt", lambda path: np.savetxt(path, NAMES[Y], "%s")),
        ("y.csv", lambda path: pd.Series(NAMES[Y], name="kind").to_csv(path, index=False)),
        ("y.csv", lambda path: pd.Series(Y, name="kind").to_csv(path)),
        ("y.npy", lambda path: np.save(path, NAMES[Y])),
        ("x.npz", lambda path: np.savez(path, data=X, target=Y, names=NAMES)),
    ],
)
def test_labels_in_a_file_of_their_own(strop, classifier, name, save):
    model, weights = classifier([1, 4])
    np.savez("x.npz", data=X)
    save(name)
    report = strop.json("eval", model, "--input", "x.npz", "--labels", name)
    assert report["accuracy"] == accuracy_of(X, weights, Y)


def test_bad_folders(strop, echo):
    Path("empty/a").mkdir(parents=True)
    assert "holds no samples" in strop.error("eval", echo([4]), "--input", "empty")
    Path("empty/a/loop").symlink_to("..")
    assert "circle" in strop.error("eval", echo([4]), "--input", "empty")
    write_wav("clips/a/1.wav", [1, 2]), write_wav("clips/2.wav", [1, 2])
    assert "clips/2.wav: it lies beside" in strop.error("eval", echo([4]), *CLIPS)


def test_a_heading_that_is_a_number_is_asked_about(strop, classifier):
    model, weights = classifier([1, 4])
    np.save("x.npy", X), pd.Series(Y).to_csv("y.csv", index=False)
    flags = ["--input", "x.npy", "--labels", "y.csv"]
    assert "31 labels for 30 samples. Add --header yes" in strop.error("eval", model, *flags)
    report = strop.json("eval", model, *flags, "--header", "yes")
    assert report["accuracy"] == accuracy_of(X, weights, Y)


def test_a_classifier_that_names_its_classes(strop):
    forest = RandomForestClassifier(3, max_depth=2, random_state=0).fit(X.astype("f"), NAMES[Y])
    onnx.save(to_onnx(forest, X[:1].astype("f")), "forest.onnx")
    pd.DataFrame(X, columns=list("abcd")).assign(kind=NAMES[Y]).to_csv("a.csv", index=False)
    command = ["eval", "forest.onnx", "--input", "a.csv"]
    for flags in ([], ["--label-column", "kind"], ["--classes", "Zebra,ant,bee"]):
        assert strop.json(*command, *flags)["accuracy"] == pytest.approx(forest.score(X, NAMES[Y]))
    message = strop.error(*command, "--classes", "ant,bee,Zebra")
    assert "--classes has 'ant' where forest.onnx has 'Zebra'" in message


@pytest.fixture
def running_sum():
    """The command's words for a model whose two scores are its state."""
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 21]>
        sum (float[1,2] x, float[1,2] h) => (float[1,2] y, float[1,2] next) {
            y = Add(x, h)
            next = Identity(y)
        }""")
    onnx.save(model, "sum.onnx")
    return ["sum.onnx", "--state", "h=next"]


@pytest.mark.parametrize("target", ["host", "cortex-m4"])
def test_each_recording_starts_from_the_initial_state(strop, running_sum, target):
    write_wav("clips/a/1.wav", [9, 0] * 3), write_wav("clips/b/1.wav", [0, 1] * 2)
    flags = [*running_sum, "--input", "clips", "--range", "raw", "--target", target]
    report = strop.json("eval", *flags)
    assert report["accuracy"] == report["float_accuracy"] == 1
    assert "each file from the model's initial state" in report["data"][0]["steps"]
    strop("run", *flags, "--output", "out")
    assert np.load("out/output_0.npy")[:, 0].tolist() == [[9, 0], [18, 0], [27, 0], [0, 1], [0, 2]]


def test_files_of_one_call_are_consecutive_frames(strop, running_sum):
    Path("film").mkdir()
    for index in range(3):
        np.save(f"film/{index}.npy", np.ones((1, 2), "f"))
    result = strop("run", *running_sum, "--input", "film", "--output", "out")
    assert "consecutive frames" in result.stdout
    assert np.load("out/output_0.npy")[:, 0, 0].tolist() == [1, 2, 3]
