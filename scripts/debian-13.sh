# For scripts to source: gets Debian 13's packages on another system, without installing them.
# shellcheck shell=bash

# DEBIAN_MIRROR, or the Debian mirror that this machine gets its own release from. Fails if there is
# none, or if apt could not check what comes from it.
find_mirror() {
  command -v apt-get >/dev/null && [[ -e $debian_keyring ]] || return
  if [[ -n ${DEBIAN_MIRROR-} ]]; then
    echo "$DEBIAN_MIRROR"
    return
  fi
  # shellcheck disable=SC2016
  . /etc/os-release && [[ $ID == debian ]] &&
    apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
    awk -v names="^(${VERSION_CODENAME-}|(old)*stable)\$" \
      '$1 ~ names && !found++ { print $2 } END { exit !found }'
}
debian_keyring=/usr/share/keyrings/debian-archive-keyring.gpg

# As `find_mirror`, but it says what to do if $1 cannot be had.
require_mirror() {
  find_mirror && return
  echo "$1 come from Debian 13's packages. Set DEBIAN_MIRROR to the URL of a Debian mirror;" \
    "that needs apt-get and debian-archive-keyring." >&2
  return 2
}

# Makes a scratch folder beside $1 the current one. It is removed when the script ends.
work_beside() {
  mkdir -p "$(dirname "$1")"
  work=$(mktemp -d "$1.work-XXXXXX")
  trap 'rm -rf "$work"' EXIT
  chmod 755 "$work"
  cd "$work" || exit
}

# Sets `trixie` to an apt-get command for Debian 13 at the mirror $1, with any further arguments. It
# keeps its state in ./apt, and takes no package to be installed.
prepare_trixie() {
  mkdir -p apt/lists/partial apt/cache/archives/partial apt/empty
  touch apt/status
  printf '%s [signed-by=%s] %s trixie main\n' \
    deb "$debian_keyring" "$1" deb-src "$debian_keyring" "$1" >apt/sources.list
  trixie=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list"
    -o "Dir::Etc::SourceParts=$PWD/apt/empty" -o "Dir::State::Lists=$PWD/apt/lists"
    -o "Dir::State::status=$PWD/apt/status" -o "Dir::Cache=$PWD/apt/cache"
    -o "APT::Sandbox::User=$(id -un)" "${@:2}")
  "${trixie[@]}" update
}

# Gets the named source packages' tarballs, since mirrors may lack the packaging files.
fetch_sources() { "${trixie[@]}" source --download-only --tar-only "$@"; }

# Unpacks each named source package into a folder of its name.
unpack_sources() {
  local name
  for name in "$@"; do
    mkdir "$name"
    tar -xf "$name"_*.orig.tar.*[zZ2] -C "$name" --strip-components=1
  done
}
