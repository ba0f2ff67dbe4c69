#!/usr/bin/env bash
# Installs whatever is missing of the named lists in scripts/packages/, on Debian, Ubuntu and their
# kin. Other systems only get the names. A line such as `a|b` is one package that releases name
# differently. With --check before the lists, it only says what is missing, and fails if anything is.
set -euo pipefail

only_check=false
if [[ ${1-} == --check ]]; then
  only_check=true
  shift
fi

lists=()
for name in "$@"; do lists+=("$(dirname "$0")/packages/$name.txt"); done
mapfile -t wanted < <(grep -hv '^#' "${lists[@]}")

if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
  echo "This system has no apt-get, so nothing is installed. strop needs the likes of Debian's:" \
    "${wanted[*]%%|*}"
  exit 0
fi

is_installed() {
  local statuses
  statuses=$(dpkg-query --show --showformat ' ${db:Status-Status}' "$@" 2>/dev/null || true)
  [[ $statuses == *" installed"* ]]
}

# The first of the names that apt can install.
offered() {
  local name
  for name in "$@"; do
    if LC_ALL=C apt-cache policy "$name" | grep 'Candidate: [^(]' >/dev/null; then
      echo "$name"
      return
    fi
  done
  return 1
}

missing=()
for line in "${wanted[@]}"; do
  IFS='|' read -ra names <<<"$line"
  is_installed "${names[@]}" || missing+=("$line")
done
((${#missing[@]} > 0)) || exit 0

# Sets `packages` to this release's names for what is missing, and `unknown` to those that it lacks.
choose_names() {
  packages=() unknown=()
  for line in "${missing[@]}"; do
    IFS='|' read -ra names <<<"$line"
    name=$(offered "${names[@]}") || { name=${names[0]} && unknown+=("$name"); }
    packages+=("$name")
  done
}

as_root=()
((EUID == 0)) || as_root=(sudo)
if $only_check; then
  choose_names
  echo "Building strop needs more packages. Run: sudo apt-get install ${packages[*]}" >&2
  exit 2
elif ((EUID != 0)) && ! command -v sudo >/dev/null; then
  choose_names
  echo "There is no sudo. As root, run: apt-get install ${packages[*]}" >&2
  exit 2
fi

echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]%%|*}"
# One broken third-party source fails the update, though the system's own were read.
"${as_root[@]}" apt-get -qq update || true
choose_names
if ((${#unknown[@]} > 0)); then
  echo "This system's apt does not offer: ${unknown[*]}. strop needs the package lists of Debian 12," \
    "of Ubuntu 24.04 with its universe component, or of a later release." >&2
  exit 2
fi
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get -qq install --yes --no-install-recommends "${packages[@]}" >/dev/null
