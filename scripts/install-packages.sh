#!/usr/bin/env bash
# Installs whatever is missing of the named lists in scripts/packages/.
# With --check before the names, it only says what is missing, and fails if anything is.
set -euo pipefail

only_check=false
if [[ ${1-} == --check ]]; then
  only_check=true
  shift
fi

lists=()
for name in "$@"; do lists+=("$(dirname "$0")/packages/$name.txt"); done
mapfile -t wanted < <(grep -hv '^#' "${lists[@]}")

if ! command -v apt-get >/dev/null; then
  echo "This is not Debian, so nothing is installed. strop needs the likes of: ${wanted[*]}"
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  status=$(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null || true)
  [[ $status == installed* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

if $only_check; then
  echo "Building strop needs more packages. Run: sudo apt-get install ${missing[*]}" >&2
  exit 2
fi

as_root=()
if ((EUID != 0)); then
  as_root=(sudo)
  if ! command -v sudo >/dev/null; then
    echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
    exit 2
  fi
fi
echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
"${as_root[@]}" apt-get -qq update
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get -qq install --yes --no-install-recommends "${missing[@]}" >/dev/null
