#!/usr/bin/env bash
# Runs a shell COMMAND in a copy of this checkout, on a bare Debian 13 that has only `make` added.
# FOLDER keeps that system as debootstrap made it, its downloads and its ccache; all else that the
# command changes is thrown away. Needs root. Exits with 77 where it cannot be done.
set -euo pipefail
. "$(dirname "$0")/debian-13.sh"

usage="usage: in-debian-13.sh FOLDER COMMAND"
folder=$(realpath -m "${1:?$usage}")
command=${2:?$usage}
checkout=$(realpath "$(dirname "$0")/..")

if ! mirror=$(find_mirror) || ((EUID != 0)) || ! command -v debootstrap >/dev/null ||
  ! unshare --mount --pid --fork true; then
  echo "A bare Debian 13 needs debootstrap, a Debian mirror, and root with the right to mount." >&2
  exit 77
fi

work_beside "$folder/run"
if [[ ! -d $folder/bare ]]; then
  unshare --mount debootstrap --variant=minbase --include=make trixie bare "$mirror" >log ||
    { cat log >&2 && exit 1; }
  mv bare "$folder/bare"
fi

cp -a "$folder/bare" root
mkdir -p root/strop root/ccache "$folder/ccache" "$folder/archives/partial"
cp /etc/hosts /etc/resolv.conf root/etc/
git -C "$checkout" ls-files -z --cached --others --exclude-standard |
  tar -C "$checkout" --null --files-from=- --ignore-failed-read -c | tar -C root/strop -x

# The mounts and every process end with this namespace, before the scratch folder is removed.
# shellcheck disable=SC2016
unshare --mount --pid --fork --kill-child bash -ec '
  mount -t proc proc root/proc
  mount -t devpts devpts root/dev/pts
  mount -t sysfs -o ro sysfs root/sys
  mount --bind "$1/ccache" root/ccache
  mount --bind "$1/archives" root/var/cache/apt/archives
  exec chroot root env -i -C /strop HOME=/root PATH=/usr/sbin:/usr/bin CCACHE_DIR=/ccache \
    ${JOBS:+"JOBS=$JOBS"} ${http_proxy:+"http_proxy=$http_proxy"} bash -ec "$2"' - "$folder" "$command"
