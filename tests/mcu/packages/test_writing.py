"""What `compile --package` checks and reports, and what it does to the files that it finds."""

import json
import os
import shutil

import pytest
from testing.firmware import save_classifier


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def older(package_for, tmp_path):
    return shutil.copytree(package_for("arduino"), tmp_path / "older")


def command(model, folder, *flags, sdk="arduino", name="net"):
    return ["compile", model, "--package", sdk, "--name", name, "--no-verify", "-o", folder, *flags]


def test_nothing_stale_stays_and_nothing_of_the_users_goes(strop, classifier, older, tmp_path):
    (older / "src/mine.c").write_text("int mine;")
    (older / "library.properties").write_text("name=mine")
    header = older / "src/net.h"
    header.write_bytes(header.read_bytes().replace(b"\n", b"\r\n"))
    options = {"sdk": "zephyr", "name": "other"}
    report = strop.json(*command(classifier, older, "--target=portable", **options))
    strop(*command(classifier, tmp_path / "fresh", "--target=portable", **options))

    users = {"src/mine.c": b"int mine;", "library.properties": b"name=mine"}
    assert contents(older) == contents(tmp_path / "fresh") | users
    assert not (older / "examples").exists()
    assert report["package"]["kept"] == [str(older / "library.properties")]
    assert str(older / "src/net_cortex_m4.inc") in report["package"]["removed"]
    assert sorted(report["files"]) == sorted(
        str(older / name) for name in contents(tmp_path / "fresh")
    )


def test_an_edited_manifest_outlasts_retraining(strop, older, tmp_path):
    manifest = older / "library.properties"
    edited = manifest.read_text().replace("1.0.0", "2.1.0")
    manifest.write_text(edited)
    for seed in (1, 2):
        before = contents(older)
        model = save_classifier(tmp_path / "retrained.tflite", seed)
        assert "Kept as you edited" in strop(*command(model, older, "--target=portable")).stdout
        assert manifest.read_text() == edited
        assert contents(older)["src/net.c"] != before["src/net.c"]


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("CMakeLists.txt", {"sdk": "esp-idf"}, "strop did not write it"),
        ("src/net_portable.inc", {}, "has been edited"),
        ("library.properties", {"name": "other"}, "has been edited"),
        ("strop-package.json", {}, "is damaged"),
    ],
)
def test_a_users_file_is_never_replaced(strop, classifier, older, file, options, message):
    (older / file).write_text("mine")
    before = contents(older)
    error = strop.error(*command(classifier, older, "--target=portable", **options))
    assert message in error and str(older / file) in error
    assert contents(older) == before


@pytest.mark.parametrize("folder", ["..", "src/../..", ".", "src/.."])
def test_an_inventory_has_only_plain_paths(strop, classifier, older, tmp_path, folder):
    shutil.copy(older / "library.properties", tmp_path)
    inventory = json.loads((older / "strop-package.json").read_text())
    inventory["files"][f"{folder}/library.properties"] = inventory["files"]["library.properties"]
    (older / "strop-package.json").write_text(json.dumps(inventory))
    assert "is damaged" in strop.error(*command(classifier, older))
    assert (older / folder / "library.properties").exists()


def test_a_newer_inventory_is_not_called_damaged(strop, classifier, older):
    (older / "strop-package.json").write_text('{"format": 2}')
    assert "Use a newer strop" in strop.error(*command(classifier, older))


def test_bad_options(strop, classifier, tmp_path):
    folder = tmp_path / "package"
    assert "--target is required" in strop.error("compile", classifier, "-o", folder)
    assert "esp-idf" in strop.error(*command(classifier, folder, sdk="espidf"))
    assert "takes none" in strop.error(*command(classifier, folder, "--target", "ethos-u55"))
    assert "named for two" in strop.error(
        *command(classifier, folder, "--json", folder / "src/net.h")
    )
    for name, message in [
        ("Arduino", "hide"),
        ("time", "hide"),
        ("features", "hide"),
        ("a-b", "C ident"),
        ("a" * 64, "long"),
    ]:
        assert message in strop.error(*command(classifier, folder, name=name))
    assert not folder.exists()


@pytest.mark.full
def test_budgets(strop, classifier, tmp_path):
    def check(limit, *flags, status):
        arguments = command(classifier, tmp_path, "--optimize=flash", "--max-flash", limit, *flags)
        return strop.json(*arguments, status=status)

    sizes = {code["target"]: code["flash_bytes"] for code in check(1, status=1)["package"]["code"]}
    smallest = min((target for target in sizes if target != "portable"), key=sizes.get)
    assert sizes[smallest] < max(sizes.values())
    assert check(sizes[smallest], status=1)["budgets"][0]["used"] > sizes[smallest]
    report = check(sizes[smallest], "--target", smallest, status=0)
    assert not all(code["budgets"][0]["met"] for code in report["package"]["code"])


@pytest.mark.full
def test_all_the_code_is_verified_before_any_is_written(strop, classifier, older, tmp_path):
    arguments = ["compile", classifier, "--package", "zephyr", "-o", older]
    # This compiler takes signed bytes for unsigned ones.
    wrong = tmp_path / "gcc"
    wrong.write_text('#!/bin/sh\nexec riscv64-unknown-elf-gcc "$@" -include "$0.h"\n')
    wrong.chmod(0o755)
    (tmp_path / "gcc.h").write_text("#include <stdint.h>\n#define int8_t uint8_t\n")
    before = contents(older)
    result = strop(*arguments, env={"STROP_RISCV_CC": os.fspath(wrong)}, status=1)
    assert "nothing was written: for rv32imc" in result.stdout
    assert contents(older) == before

    report = strop.json(*arguments)
    assert report["verified"] and all(code["verified"] for code in report["package"]["code"])

    report = strop.json(*arguments, env={"PATH": os.fspath(tmp_path / "nothing")})
    assert report["verified"] is None and "not installed" in report["why_not_run"]
