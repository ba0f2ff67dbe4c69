"""What `make models` runs, against a server on this machine."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import tomllib
from testing.command import ROOT

SCRIPT = ROOT / "scripts/download_models.py"
PUBLIC = tomllib.loads((ROOT / "scripts/public-models.toml").read_text())
ENVIRONMENT = os.environ | {"no_proxy": "127.0.0.1"}


@pytest.fixture
def server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            running.requests.append(self.path)
            if self.path not in running.files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", len(running.files[self.path]) + running.withheld)
            self.end_headers()
            self.wfile.write(running.files[self.path])

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.files, running.requests, running.withheld = {}, [], 0
        running.url = f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


@pytest.fixture
def download(server, tmp_path):
    """Runs the script on a list of two files, which the server has."""
    entries = []
    for name in "ab":
        server.files[f"/owner/project/{'0' * 40}/nets/{name}.bin"] = name.encode() * 1000
        entries += [f'["set/{name}.onnx"]', 'repository = "owner/project"', 'licence = "MIT"']
        entries += [f'commit = "{"0" * 40}"', f'path = "nets/{name}.bin"']
        entries += [f'sha256 = "{hashlib.sha256(name.encode() * 1000).hexdigest()}"']
    (tmp_path / "list.toml").write_text("\n".join(entries))
    command = [sys.executable, SCRIPT, tmp_path / "models", "--list", tmp_path / "list.toml"]
    command += ["--server", server.url]
    return lambda: subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT)


def contents_of(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_what_is_missing_or_damaged_is_downloaded(server, download, tmp_path):
    whole = {"a.onnx": b"a" * 1000, "b.onnx": b"b" * 1000}
    assert download().returncode == 0
    assert contents_of(tmp_path / "models") == whole
    (tmp_path / "models/set/b.onnx").write_bytes(b"b" * 999)
    assert download().returncode == 0
    assert contents_of(tmp_path / "models") == whole
    assert [path[-5:] for path in server.requests] == ["a.bin", "b.bin", "b.bin"]


@pytest.mark.parametrize(("served", "cause"), [(b"other", "its SHA-256 is"), (None, "404")])
def test_a_file_that_fails_is_named_and_not_kept(server, download, tmp_path, served, cause):
    first = min(server.files)
    del server.files[first]
    server.files |= {first: served} if served else {}
    result = download()
    assert result.returncode == 2
    assert "set/a.onnx" in result.stderr and cause in result.stderr
    assert list(contents_of(tmp_path / "models")) == ["b.onnx"]


def test_a_download_that_breaks_off_leaves_nothing(server, download, tmp_path):
    server.withheld = 10
    result = download()
    assert result.returncode == 2 and "Traceback" not in result.stderr
    assert contents_of(tmp_path / "models") == {}


def test_the_list_has_the_digests_of_the_models_in_use(shared):
    for name, source in PUBLIC.items():
        contents = (shared / f"models/{name}").read_bytes()
        assert hashlib.sha256(contents).hexdigest() == source["sha256"], name


@pytest.mark.full
def test_the_tests_of_public_models_need_no_shared_folder(server, shared, tmp_path):
    for name, source in PUBLIC.items():
        place = f"/{source['repository']}/{source['commit']}/{source['path']}"
        server.files[place] = (shared / f"models/{name}").read_bytes()
    environment = ENVIRONMENT | {"STROP_SHARED": tmp_path / "none", "STROP_CACHE": tmp_path}
    tests = ["tests/formats/onnx/test_published_models.py", "tests/reference/test_tflite_micro.py"]
    for command in (
        [SCRIPT, tmp_path / "models", "--server", server.url],
        ["scripts/make_golden.py", tmp_path / "models"],
        ["bench/cortex_m.py", "--target", "stm32l4r5", "--model", "kws"],
        ["-m", "pytest", "-m", "not full", "-k", "golden", *tests],
    ):
        result = subprocess.run(
            [sys.executable, *command], cwd=ROOT, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0 and "skipped" not in result.stdout, result.stdout
