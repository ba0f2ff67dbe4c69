#!/usr/bin/env bash
# Builds the wheel for the Python in PATH, which has python/requirements.txt, and copies the system
# libraries that it needs into it. FOLDER then holds that wheel alone.
set -euo pipefail

folder=${1:?usage: build-wheel.sh FOLDER [-DOPTION=VALUE]...}
shift
settings=(--config-settings=build-dir=build/wheel)
for option in "$@" "-DCMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache)"; do
  settings+=("--config-settings=cmake.define.${option#-D}")
done

# CMake's own choice of compilers, not Python's, so that ccache knows the objects.
export CC=${CC:-cc} CXX=${CXX:-c++}
# Where no locale is set Python would set one, and ccache tells locales apart.
export PYTHONCOERCECLOCALE=0

mkdir -p "$folder"
work=$(mktemp -d "$folder/.work-XXXXXX")
trap 'rm -rf "$work"' EXIT

python -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work/plain" "${settings[@]}" .
if ! auditwheel repair --wheel-dir "$work/repaired" "$work"/plain/*.whl >"$work/log" 2>&1; then
  cat "$work/log" >&2
  exit 1
fi
wheel=$(basename "$work"/repaired/*.whl)
mv "$work/repaired/$wheel" "$folder/"
find "$folder" -maxdepth 1 -name 'strop-*.whl' ! -name "$wheel" -delete
echo "Wrote $folder/$wheel"
