#!/usr/bin/env bash
# Builds XNNPACK, pthreadpool and cpuinfo into PREFIX, from Debian 13's packages: for this machine,
# or for a PLATFORM in cmake/cross. Where those cannot be had, it says so and leaves PREFIX without
# the file `complete`, which is no failure: strop also builds without XNNPACK.
# Debian 12's XNNPACK is too old and Debian 13's binary does not load on Debian 12,
# but its source builds there. apt keeps its state in a scratch folder and installs nothing.
set -euo pipefail
. "$(dirname "$0")/debian-13.sh"
. "$(dirname "$0")/cmake-install.sh"

prefix=$(realpath -m "${1:?usage: build-xnnpack.sh PREFIX [PLATFORM]}")
platform=${2-}
[[ -e $prefix/complete && -d $prefix/licenses ]] && exit 0

do_without() {
  echo "Building without XNNPACK, since $1: on this CPU, layers that strop has no kernel for" \
    "will be slow. To add it, set XNNPACK_SOURCE_DIR to a checkout of its commit 4ea82e5."
  exit 0
}

fetch() {
  prepare_trixie "$mirror" && fetch_sources xnnpack pthreadpool fxdiv || return
  if [[ -n $platform ]]; then
    fetch_sources cpuinfo || return
  else
    # Some mirrors lack cpuinfo's source.
    "${trixie[@]}" download libcpuinfo-dev libcpuinfo0 || return
  fi
  # The profiler reads XNNPACK's internal structures, so the version is pinned.
  sha256sum --check --quiet <<'SUMS'
90bde2caef0f880f627bab0dc805a86c4b8070cd98e3243db3046ab3f3be1a99  xnnpack_0.0~git20241108.4ea82e5.orig.tar.xz
4cc3cbd933b28131d2a34edc54f76af9fb41bc490af5eae1a5bd3cd07ea90708  pthreadpool_0.0~git20240616.560c60d.orig.tar.xz
7953482badaf4cb34026c3487c257b8e4ab2df061c019bd6fabbbc12ad52c44b  fxdiv_0.0~git20200417.b408327.orig.tar.xz
SUMS
}

unpack() {
  mkdir xnnpack
  tar -xf xnnpack_*.orig.tar.xz -C xnnpack
  unpack_sources pthreadpool fxdiv
  rm -rf "$prefix"
  mkdir -p "$prefix/lib" "$prefix/internal" "$prefix/licenses"
  cp -a xnnpack/src/xnnpack "$prefix/internal/"
  for name in xnnpack pthreadpool fxdiv; do cp "$name/LICENSE" "$prefix/licenses/$name"; done
}

# Makes one unit of each x86 instruction set's kernels. File by file, most of the build would go
# into parsing immintrin.h hundreds of times.
merge_kernels() {
  local list isa
  for list in xnnpack/cmake/gen/{scalar,*sse*,avx*,f16c,fma3}_microkernels.cmake; do
    isa=$(basename "$list" _microkernels.cmake)
    sed -n '/NON_PROD/q; s|^  src/\(.*\.c\).*|#include "\1"|p' "$list" >"xnnpack/src/$isa.c"
    printf 'SET(%s_MICROKERNEL_SRCS src/%s.c)\n' "PROD_${isa^^}" "$isa" "ALL_${isa^^}" "$isa" >>"$list"
  done
}

copy_cpuinfo() {
  for package in libcpuinfo*.deb; do dpkg-deb -x "$package" cpuinfo; done
  cp -a cpuinfo/usr/include "$prefix/"
  cp -a cpuinfo/usr/lib/*/libcpuinfo.so* "$prefix/lib/"
  cp cpuinfo/usr/share/doc/libcpuinfo0/copyright "$prefix/licenses/cpuinfo"
}

build_cpuinfo() {
  unpack_sources cpuinfo
  cmake_install cpuinfo -DCPUINFO_LIBRARY_TYPE=static \
    -DCPUINFO_BUILD_{TOOLS,UNIT_TESTS,MOCK_TESTS,BENCHMARKS}=OFF
  cp cpuinfo/LICENSE "$prefix/licenses/cpuinfo"
}

mirror=$(find_mirror) || do_without "there is no Debian mirror to get it from"
work_beside "$prefix"
fetch >fetch.log 2>&1 ||
  do_without "Debian's mirror did not give the pinned source ($(tail -n 1 fetch.log))"

echo "Building XNNPACK into $prefix (once; about two CPU-minutes)."
unpack
if [[ -n $platform ]]; then build_cpuinfo; else copy_cpuinfo; fi
cmake_install pthreadpool -DFXDIV_SOURCE_DIR="$work/fxdiv" -DPTHREADPOOL_LIBRARY_TYPE=static \
  -DPTHREADPOOL_BUILD_TESTS=OFF -DPTHREADPOOL_BUILD_BENCHMARKS=OFF
merge_kernels
cmake_install xnnpack -DXNNPACK_USE_SYSTEM_LIBS=ON -DCPUINFO_SOURCE_DIR="$prefix" \
  -DPTHREADPOOL_SOURCE_DIR="$prefix" -DFXDIV_SOURCE_DIR="$prefix" -DXNNPACK_LIBRARY_TYPE=static \
  -DXNNPACK_BUILD_TESTS=OFF -DXNNPACK_BUILD_BENCHMARKS=OFF -DXNNPACK_BUILD_ALL_MICROKERNELS=OFF \
  -DXNNPACK_ENABLE_KLEIDIAI=OFF -DXNNPACK_ENABLE_DWCONV_MULTIPASS=ON
touch "$prefix/complete"
