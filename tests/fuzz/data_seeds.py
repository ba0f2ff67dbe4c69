"""The first inputs of the fuzzers for data."""

import io

import numpy as np
import scipy.io.wavfile
from PIL import Image
from testing.recordings import write_wav

NUMBERS = np.random.default_rng(0).integers(0, 128, (6, 5, 4), np.uint8)


def saved(save, *arguments, **options):
    save(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def npz_seeds(_folder, _strop):
    for save in (np.savez, np.savez_compressed):
        yield saved(save, x=NUMBERS[0, :, :2], y=np.arange(3))
        yield saved(save, NUMBERS[0, :, :2].astype("f"), np.array(["no", "yes", "no"]))
        yield saved(save, x=np.array([{}], object), names=np.array([b"0", b"1", b"2"]))


def csv_seeds(_folder, _strop):
    for text in (
        "1,2,3\n4.5,-6e2,nan\n",
        'Log;;\r\n\r\n"a";b;label\r\n1,5;2.000,25;"c""at"\r\n;;\r\n+3;\u22124;dog\r\n',
        ",0,1,2\n0,1.5,true,3\n1,4,5,6\n",
        "# a b c\n1  2 3\n",
        "file\tlabel\na.wav\tno\nclips\\b.wav\tyes\n",
        "kind\nno\nyes\nno\n",
        "1,0\n0,1\n1,0\n",
    ):
        yield from (text.encode(encoding) for encoding in ("utf-8", "utf-16"))


def wav_seeds(folder, _strop):
    for bits in (8, 16, 24, 32):
        for channels in (1, 2):
            samples = NUMBERS.reshape(-1, channels)[:20]
            yield write_wav(folder / "seed.wav", samples, bits=bits).read_bytes()
    yield saved(scipy.io.wavfile.write, 8000, NUMBERS[0, :, :2] / 128)


def image_seeds(_folder, _strop):
    image, exif = Image.fromarray(NUMBERS), Image.Exif()
    exif[0x112] = 6
    for mode in ("1", "L", "LA", "P", "RGB", "RGBA"):
        yield saved(image.convert(mode).save, "PNG", exif=exif)
    yield saved(Image.fromarray(NUMBERS[0].astype("u2")).save, "PNG")
    for mode in ("L", "RGB", "CMYK"):
        yield saved(image.convert(mode).save, "JPEG", exif=exif, progressive=mode == "L")


DATA_SEEDS = {"npz": npz_seeds, "csv": csv_seeds, "wav": wav_seeds, "image": image_seeds}
