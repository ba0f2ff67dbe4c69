#!/usr/bin/env bash
# Puts into PREFIX what a module for Python's stable ABI is built with, from Debian 13's packages:
# for this machine, or for a PLATFORM in cmake/cross.
set -euo pipefail
. "$(dirname "$0")/debian-13.sh"

prefix=$(realpath -m "${1:?usage: fetch-python.sh PREFIX [PLATFORM]}")
platform=${2-}
python=python3.13
[[ -e $prefix/include/Python.h ]] && exit 0

fetch_for_linux() {
  prepare_trixie "$mirror" -o "APT::Architecture=$1" -o "APT::Architectures=$1"
  "${trixie[@]}" download "lib$python-dev"
  dpkg-deb -x lib*.deb package
  mv "package/usr/include/$python" result/include
  cp package/usr/include/*/"$python/pyconfig.h" result/include/
}

# The source has Windows' configuration, and the list of what python3.dll exports.
fetch_for_windows() {
  prepare_trixie "$mirror"
  fetch_sources "$python"
  unpack_sources "$python"
  mv "$python/Include" result/include
  cp "$python/PC/pyconfig.h.in" result/include/pyconfig.h
  {
    echo EXPORTS
    sed -n 's/^EXPORT_FUNC(\(.*\))/\1/p; s/^EXPORT_DATA(\(.*\))/\1 DATA/p' "$python/PC/python3dll.c"
  } >python3.def
  x86_64-w64-mingw32-dlltool --input-def python3.def --dllname python3.dll \
    --output-lib result/libpython3.a
}

mirror=$(require_mirror "Python's headers")
work_beside "$prefix"
mkdir result
if [[ $platform == windows ]]; then
  fetch_for_windows
else
  fetch_for_linux "${platform:-$(dpkg --print-architecture)}"
fi
rm -rf "$prefix"
mv result "$prefix"
