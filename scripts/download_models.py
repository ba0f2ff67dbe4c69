"""Downloads the public models that a list names into a folder, unless they are there already."""

import argparse
import hashlib
import sys
import urllib.parse
import urllib.request
from http.client import HTTPException
from pathlib import Path

import tomllib

LIST = Path(__file__).with_name("public-models.toml")
SERVER = "https://raw.githubusercontent.com"
TIMEOUT_SECONDS = 60


def digest_of(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()


def download(source: dict[str, str], server: str, target: Path) -> None:
    """Leaves no file at `target` that is not whole and right."""
    place = urllib.parse.quote(f"{source['repository']}/{source['commit']}/{source['path']}")
    with urllib.request.urlopen(f"{server.rstrip('/')}/{place}", timeout=TIMEOUT_SECONDS) as reply:
        contents = reply.read()
    if digest_of(contents) != source["sha256"]:
        raise ValueError(f"its SHA-256 is {digest_of(contents)}, not {source['sha256']}")
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.with_suffix(".unfinished")
    unfinished.write_bytes(contents)
    unfinished.replace(target)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--list", type=Path, default=LIST)
    parser.add_argument("--server", default=SERVER, help="serves REPOSITORY/COMMIT/PATH")
    arguments = parser.parse_args()

    failures = []
    for name, source in tomllib.loads(arguments.list.read_text()).items():
        target = arguments.folder / name
        if target.is_file() and digest_of(target.read_bytes()) == source["sha256"]:
            continue
        target.unlink(missing_ok=True)
        print(f"Downloading {name} from {source['repository']} ({source['licence']})", flush=True)
        try:
            download(source, arguments.server, target)
        except (OSError, HTTPException, ValueError) as error:
            failures.append(f"  {name}: {error}")
    if failures:
        advice = "Try again, or name a mirror with `make models MODELS_SERVER=URL`."
        print(f"{arguments.server} did not give:", *failures, advice, sep="\n", file=sys.stderr)
    return 2 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
