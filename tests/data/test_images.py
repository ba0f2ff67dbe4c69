"""PNG and JPEG files, against Pillow and torchvision."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps
from testing.command import seeds
from torchvision import transforms

RGBA = np.random.default_rng(0).integers(0, 256, (10, 14, 4), np.uint8)
PHOTO = Image.fromarray(RGBA).convert("RGB")
ORIENTATION = 0x112


@pytest.mark.parametrize(
    ("mode", "name", "saving"),
    [
        *((mode, "a.png", {}) for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]),
        ("P", "a.png", {"transparency": 3, "bits": 4}),
        ("L", "a.jpg", {}),
        ("RGB", "a.jpg", {}),
        ("RGB", "a.JPEG", {"progressive": True, "subsampling": 0}),
        ("RGB", "really_png.jpg", {"format": "PNG"}),
    ],
)
def test_every_kind_gives_pillows_pixels(echo, fed, mode, name, saving):
    image = PHOTO.quantize(16) if mode == "P" else Image.fromarray(RGBA).convert(mode)
    image.save(name, **saving)
    for wanted in ("L", "RGB", "RGBA"):
        expected = np.array(Image.open(name).convert("RGBA").convert(wanted))
        assert_array_equal(fed(echo([1, *expected.shape], np.uint8), name)[0], expected)


def test_sixteen_bits_are_kept(echo, fed):
    depth = np.random.default_rng(0).integers(0, 2**16, (5, 6), np.uint16)
    Image.fromarray(depth).save("a.png")
    assert_array_equal(fed(echo([1, 1, 5, 6]), "a.png", "--range", "raw")[0, 0], depth)
    assert_allclose(fed(echo([5, 6]), "a.png", "--range", "0,1"), depth / 65535, rtol=1e-6)


@pytest.mark.parametrize(("name", "tag"), [*(("a.jpg", n) for n in range(1, 9)), ("a.png", 6)])
def test_exif_orientation(echo, fed, name, tag):
    exif = Image.Exif()
    exif[ORIENTATION] = tag
    PHOTO.save(name, exif=exif)
    expected = np.array(ImageOps.exif_transpose(Image.open(name)))
    assert_array_equal(fed(echo(expected.shape, np.uint8), name), expected)


@pytest.mark.parametrize("seed", seeds(12, 360))
def test_resizing_gives_pillows_bytes(echo, fed, seed):
    random = np.random.default_rng(seed)
    height, width, *size = (int(n) for n in random.integers(5, [90, 90, 40, 40]))
    image = Image.fromarray(random.integers(0, 256, (height, width, 3), np.uint8))
    image.save("a.png")
    name = ["bilinear", "bicubic", "nearest"][seed % 3]
    method = Image.Resampling[name.upper()]
    how = ["stretch", "pad", "crop", max(size) + 3][seed % 4]
    if how == "stretch":
        expected = image.resize(size, method)
    elif how == "pad":
        expected = ImageOps.pad(image, size, method)
    else:
        size = [size[0]] * 2 if how == "crop" else size
        resized = transforms.Resize(size[0] if how == "crop" else how, method)(image)
        expected = transforms.CenterCrop(size[::-1])(resized)
    model = echo([1, size[1], size[0], 3], np.uint8)
    assert_array_equal(fed(model, "a.png", "--resize", how, "--interpolation", name)[0], expected)


def test_torchvisions_usual_transform(echo, fed):
    mean, std = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    steps = [transforms.Resize(8), transforms.CenterCrop(6), transforms.ToTensor()]
    expected = transforms.Compose([*steps, transforms.Normalize(mean, std)])(PHOTO)
    PHOTO.save("a.png")
    flags = ["--resize", 8, "--mean", ",".join(map(str, mean)), "--std", ",".join(map(str, std))]
    assert_allclose(
        fed(echo([1, 3, 6, 6]), "a.png", *flags, "--range", "0,1")[0], expected, atol=1e-6
    )


def test_blue_first(echo, fed):
    PHOTO.save("a.png")
    given = fed(echo([1, 10, 14, 3]), "a.png", "--channels", "bgr", "--range", "-1,1")
    assert_allclose(given[0], RGBA[..., 2::-1] / 127.5 - 1, atol=1e-7)


def test_quantized_inputs(strop, echo, fed):
    PHOTO.save("a.png")
    shape, pixels = [1, 10, 14, 3], RGBA[None, ..., :3].astype(int)
    assert_array_equal(fed(echo(shape, np.int8, 1 / 255, -128), "a.png"), pixels - 128)
    assert_array_equal(fed(echo(shape, np.uint8, 1 / 128, 128), "a.png"), pixels)
    model = echo(shape, np.int8, 0.0187, -14)
    assert "--range" in strop.error("run", model, "--input", "a.png")
    expected = np.round(pixels / 255 / 0.0187) - 14
    assert_array_equal(fed(model, "a.png", "--range", "0,1"), expected)


@pytest.mark.parametrize(
    ("shape", "flags", "way_out"),
    [
        ([1, 10, 14, 3], [], "--range 0,1"),
        ([1, 10, 14, 3], ["--mean", 0.5], "Add --range"),
        ([1, 8, 8, 3], ["--range", "0,1"], "--resize"),
        ([1, 3, 8, 3], ["--range", "0,1"], "--layout"),
        ([1, 420], ["--range", "0,1"], "--layout"),
        ([1, 8, 8, 8], [], "no image"),
        ([1, 8, 8, 3], ["--resize", 4], "longer side"),
        ([1, 10, 14, 3], ["--range", "0,1", "--std", "1,2"], "one for each"),
        ([1, 10, 14, 3], ["--range", "0,1", "--hop", 2], "--hop has no effect"),
        ([2, 10, 14, 3], ["--range", "0,1"], "takes 2 in each call"),
    ],
)
def test_what_is_in_doubt_is_asked(strop, echo, shape, flags, way_out):
    PHOTO.save("a.png")
    assert way_out in strop.error("run", echo(shape), "--input", "a.png", *flags)


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_a_truncated_file(strop, echo, name):
    PHOTO.save(name)
    Path(name).write_bytes(Path(name).read_bytes()[:-60])
    message = strop.error("run", echo([10, 14, 3], np.uint8), "--input", name)
    assert f"{name}: " in message and "cut short" in message
