# For scripts to source: builds other people's CMake projects.
# shellcheck shell=bash

repository=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

# cmake_install FOLDER [-DOPTION=VALUE]... installs static libraries into $prefix, for $platform
# where that is set. It prints nothing unless it fails.
cmake_install() {
  local source=$1 build cross=()
  build=build-$(basename "$1")
  shift
  if [[ -n ${platform-} ]]; then
    cross=(--toolchain "$repository/cmake/cross/$platform.cmake" "-DSTROP_CROSS_PREFIX=$prefix")
  fi
  if ! { cmake -S "$source" -B "$build" -G Ninja "${cross[@]}" -DCMAKE_BUILD_TYPE=Release \
    -DBUILD_SHARED_LIBS=OFF -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_INSTALL_LIBDIR:PATH=lib \
    -DCMAKE_POLICY_VERSION_MINIMUM=3.5 -DCMAKE_INSTALL_PREFIX="$prefix" "$@" &&
    cmake --build "$build" --parallel "${JOBS:-$(nproc)}" --target install; } >"$build.log" 2>&1; then
    tail -n 40 "$build.log" >&2
    return 1
  fi
}
