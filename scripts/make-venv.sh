#!/usr/bin/env bash
# Makes FOLDER a Python environment with REQUIREMENTS, unless it already is one.
set -euo pipefail

folder=${1:?usage: make-venv.sh FOLDER REQUIREMENTS}
requirements=${2:?usage: make-venv.sh FOLDER REQUIREMENTS}
cmp --quiet "$requirements" "$folder/requirements.txt" && exit 0

echo "Installing $requirements into $folder"
/usr/bin/python3 -m venv "$folder"
# uv installs PyTorch several times faster than pip.
"$folder/bin/python" -m pip install --quiet uv==0.13.15
"$folder/bin/uv" pip install --quiet --native-tls --compile-bytecode --python "$folder/bin/python" -r "$requirements"
cp "$requirements" "$folder/requirements.txt"
