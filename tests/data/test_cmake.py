"""`strop_add_model` on a folder of samples."""

from pathlib import Path

import numpy as np
from PIL import Image
from testing.command import ROOT, output_of

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(firmware C)
add_executable(strop::program IMPORTED)
set_target_properties(strop::program PROPERTIES IMPORTED_LOCATION "{program}")
include("{root}/cmake/package/strop-add-model.cmake")
add_library(firmware STATIC)
strop_add_model(firmware {model} CORE portable CALIBRATE x=photos RANGE -1 1 STD 1 2 3
                RESIZE stretch OPTIONS --no-verify --min-snr 0)
"""


def test_the_c_follows_the_folder(strop, classifier):
    model, _ = classifier([1, 3, 5, 6])
    Path("photos").mkdir()
    for index, image in enumerate(np.random.default_rng(0).integers(0, 256, (3, 8, 8, 3), "u1")):
        Image.fromarray(image).save(f"photos/{index}.png")
    Path("CMakeLists.txt").write_text(PROJECT.format(program=strop.program, root=ROOT, model=model))
    output_of("cmake", "-GNinja", "-Bbuild", ".")

    printed = " ".join(output_of("cmake", "--build", "build").split())
    assert "3 files" in printed and "scaled to -1 to 1; divided by 1, 2, 3" in printed
    assert "Compiling the model" not in output_of("cmake", "--build", "build")
    Path("photos/0.png").unlink()
    assert "2 files" in output_of("cmake", "--build", "build")
