"""Each SDK's own tools take the package's manifests. None of these commands uses the network."""

import json
import os
import tarfile

import pytest
from testing.command import output_of
from testing.examples import TORCH_MODEL
from testing.places import CACHE

pytestmark = pytest.mark.full
NAMES = ["net", "on", "A__" + "b" * 59 + "_"]  # YAML reads a bare "on" as true.


@pytest.fixture
def tool(tmp_path):
    """Runs a program of the tools' environment, without telemetry or checks for updates."""
    if not (CACHE / "venv-sdks/requirements.txt").exists():
        pytest.skip("needs the SDKs' tools, which `make test-full` installs")
    settings = {
        "HOME": str(tmp_path / "home"),
        "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
        "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
        "IDF_COMPONENT_CHECK_NEW_VERSION": "0",
    }

    def run(program, *arguments, cwd=tmp_path):
        command = [CACHE / "venv-sdks/bin" / program, *arguments]
        return output_of(*command, cwd=cwd, env=os.environ | settings)

    return run


def written(strop, model, sdk, name, folder):
    strop("compile", model, "--package", sdk, "--name", name, "--no-verify", "-o", folder)
    return folder


def sources_in(archive):
    with tarfile.open(archive) as opened:
        return {name.removeprefix("./") for name in opened.getnames() if "src/" in name}


def sources_of(package):
    return {f"src/{path.name}" for path in (package / "src").iterdir()}


@pytest.mark.parametrize("name", NAMES)
def test_platformio_packs_the_library(strop, classifier, tool, tmp_path, name):
    package = written(strop, classifier, "arduino", name, tmp_path / "package")
    tool("pio", "pkg", "pack", package, "-o", tmp_path / "packed.tar.gz")
    assert sources_in(tmp_path / "packed.tar.gz") == sources_of(package)


@pytest.mark.parametrize("name", NAMES)
def test_the_component_manager_packs_the_component(strop, classifier, tool, tmp_path, name):
    package = written(strop, classifier, "esp-idf", name, tmp_path / "package")
    printed = tool("compote", "component", "pack", "--name", "package", cwd=package)
    assert "unknown" not in printed.lower()
    assert sources_in(package / "dist/package_1.0.0.tgz") == sources_of(package)


READ_MODULE = """
import json, kconfiglib, yaml
from west.manifest import ImportFlag, Manifest
module = yaml.safe_load(open("zephyr/module.yml"))
open("Kconfig", "w").write(f'''
config REQUIRES_FULL_LIBC
    bool
config MAIN_STACK_SIZE
    int "Stack"
source "{module["build"]["kconfig"]}"
''')
options = kconfiglib.Kconfig()
options.warn_assign_undef = True
by_default = {name: symbol.str_value for name, symbol in options.syms.items()}
options.load_config("samples/self_test/prj.conf")
assert not options.warnings
projects = Manifest.from_topdir(import_flags=ImportFlag.IGNORE).projects
print(json.dumps([module, by_default, [project.name for project in projects]]))
"""


@pytest.mark.parametrize(("name", "is_float"), [*((name, False) for name in NAMES), ("net", True)])
def test_west_and_kconfig_read_the_module(strop, classifier, tool, tmp_path, name, is_float):
    model = TORCH_MODEL if is_float else classifier
    package = written(strop, model, "zephyr", name, tmp_path / "workspace/package")
    tool("west", "init", "--local", package)
    module, options, projects = json.loads(tool("python", "-c", READ_MODULE, cwd=package))
    assert projects == ["manifest", "zephyr"]
    assert module["name"] == f"strop_{name}"
    assert (package / module["build"]["cmake"] / "CMakeLists.txt").exists()
    assert all((package / samples).is_dir() for samples in module["samples"])
    assert options[f"STROP_{name.upper()}"] == "y"
    assert options["REQUIRES_FULL_LIBC"] == ("y" if is_float else "n")
