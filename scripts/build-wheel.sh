#!/usr/bin/env bash
# Builds a wheel with the Python in PATH, which has python/requirements.txt, and copies the system
# libraries that it needs into it. FOLDER then holds no other wheel. KIND is `own` for that Python,
# or for the stable ABI `abi3` or a platform in cmake/cross; those need -DSTROP_PYTHON_PREFIX.
set -euo pipefail

usage="usage: build-wheel.sh KIND FOLDER [-DOPTION=VALUE]..."
kind=${1:?$usage}
folder=${2:?$usage}
shift 2

settings=("build-dir=build/wheel-$kind")
case $kind in
  own) settings=(build-dir=build/wheel) ;;
  abi3) settings+=("wheel.tags=cp312-abi3-linux_$(uname -m)") ;;
  windows) settings+=(wheel.tags=cp312-abi3-win_amd64 cmake.args=--preset=windows) ;;
esac
for option in "$@" -DSTROP_PYTHON=ON "-DCMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache)"; do
  settings+=("cmake.define.${option#-D}")
done

# CMake's own choice of compilers, not Python's, so that ccache knows the objects.
export CC=${CC:-cc} CXX=${CXX:-c++}
# Where no locale is set Python would set one, and ccache tells locales apart.
export PYTHONCOERCECLOCALE=0

mkdir -p "$folder"
work=$(mktemp -d "$folder/.work-XXXXXX")
trap 'rm -rf "$work"' EXIT

python -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work/plain" \
  "${settings[@]/#/--config-settings=}" .
if [[ $kind == windows ]]; then
  mv "$work/plain" "$work/repaired"
elif ! auditwheel repair --wheel-dir "$work/repaired" "$work"/plain/*.whl >"$work/log" 2>&1; then
  cat "$work/log" >&2
  exit 1
fi
wheel=$(basename "$work"/repaired/*.whl)
mv "$work/repaired/$wheel" "$folder/"
find "$folder" -maxdepth 1 -name 'strop-*.whl' ! -name "$wheel" -delete
echo "Wrote $folder/$wheel"
