#!/usr/bin/env bash
# Unpacks Debian 13's QEMU 10 with its libraries into PREFIX (a download of 45 MB), for the tests to
# run from PREFIX/bin. Exits with 2 where there is no Debian mirror.
set -euo pipefail
. "$(dirname "$0")/debian-13.sh"

prefix=$(realpath -m "${1:?usage: fetch-qemu.sh PREFIX}")
[[ -e $prefix/bin/qemu-system-riscv32 ]] && exit 0

if ! mirror=$(find_mirror); then
  echo "There is no Debian mirror to get QEMU 10 from." >&2
  exit 2
fi

work_beside "$prefix"
prepare_trixie "$mirror"
"${trixie[@]}" install --download-only --no-install-recommends qemu-system-{arm,riscv}
for package in apt/cache/archives/*.deb; do dpkg-deb -x "$package" root; done

# It needs Debian 13's C library, and so that library's loader.
mkdir root/bin
cat >root/bin/qemu-system-arm <<'WRAPPER'
#!/bin/sh
usr=${0%/*}/../usr
for loader in "$usr"/lib/*/ld-linux*; do
  exec "$loader" --library-path "${loader%/*}" "$usr/bin/${0##*/}" "$@"
done
WRAPPER
chmod +x root/bin/qemu-system-arm
ln -s qemu-system-arm root/bin/qemu-system-riscv32
rm -rf "$prefix"
mv root "$prefix"
