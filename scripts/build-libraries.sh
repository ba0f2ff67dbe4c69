#!/usr/bin/env bash
# Builds the static libraries that strop needs into PREFIX, for a PLATFORM in cmake/cross, from
# Debian 13's source packages. A run that was stopped goes on from the library that it had reached.
set -euo pipefail
. "$(dirname "$0")/debian-13.sh"
. "$(dirname "$0")/cmake-install.sh"

platform=${1:?usage: build-libraries.sh PLATFORM PREFIX}
prefix=$(realpath -m "${2:?usage: build-libraries.sh PLATFORM PREFIX}")

# Fetches and unpacks source packages, and keeps their notices.
get() {
  local name
  fetch_sources "$@"
  unpack_sources "$@"
  for name in "$@"; do
    mkdir -p "$prefix/licenses/$name"
    find "$name" -maxdepth 1 -type f \( -name 'LICENSE*' -o -name 'COPYING*' -o -name README.ijg \) \
      -exec cp {} "$prefix/licenses/$name" \;
  done
}

library() { cmake_install "$@" -DCMAKE_{C,CXX}_FLAGS_RELEASE="-O2 -DNDEBUG"; }

# These are the same for every platform, and FlatBuffers' must match this machine's flatc.
build_headers() {
  local package
  for package in libcli11-dev libflatbuffers-dev libhwy-dev libonnx-dev libutfcpp-dev \
    nlohmann-json3-dev; do
    dpkg-query --listfiles "$package" | sed -n 's,^/usr/\(include/\|share/cmake/\),\1,p' |
      tar -C /usr --no-recursion --files-from=- -c | tar -C "$prefix" -x
    install -D "/usr/share/doc/$package/copyright" "$prefix/licenses/$package/copyright"
  done
}

build_small() {
  get libcsv libexif libspng xxhash zlib
  library "$repository/cmake/cross/libraries" -DSOURCES="$PWD"
}

build_fmt() {
  get fmtlib
  library fmtlib -DFMT_{DOC,TEST}=OFF
}

build_deflate() {
  get libdeflate
  library libdeflate -DLIBDEFLATE_BUILD_{SHARED_LIB,GZIP}=OFF
}

build_zip() {
  get libzip
  library libzip -DENABLE_{COMMONCRYPTO,GNUTLS,MBEDTLS,OPENSSL,WINDOWS_CRYPTO,BZIP2,LZMA,ZSTD}=OFF \
    -DBUILD_{TOOLS,REGRESS,OSSFUZZ,EXAMPLES,DOC}=OFF
}

build_jpeg() {
  get libjpeg-turbo
  library libjpeg-turbo -DENABLE_SHARED=OFF -DWITH_SIMD=OFF
}

build_sndfile() {
  get libsndfile
  library libsndfile -DBUILD_{PROGRAMS,EXAMPLES,TESTING}=OFF -DENABLE_{EXTERNAL_LIBS,MPEG,CPACK}=OFF
}

build_simdjson() {
  get simdjson
  library simdjson
}

# strop needs only the lite runtime, which the project cannot install alone.
build_protobuf() {
  get protobuf
  library "$repository/cmake/cross/protobuf" -DSOURCES="$PWD"
}

build_math() {
  get picolibc
  library "$repository/cmake/cross/math" -DSOURCES="$PWD"
}

parts=(headers small fmt deflate zip jpeg sndfile simdjson protobuf math)
missing=()
for part in "${parts[@]}"; do [[ -e $prefix/built/$part ]] || missing+=("$part"); done
((${#missing[@]} > 0)) || exit 0

mirror=$(require_mirror "The libraries for $platform")
echo "Building the libraries for $platform into $prefix (once; a few CPU-minutes)."
mkdir -p "$prefix/built"
work_beside "$prefix"
prepare_trixie "$mirror"
for part in "${missing[@]}"; do
  "build_$part"
  touch "$prefix/built/$part"
done
