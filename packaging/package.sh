#!/usr/bin/env bash
# package.sh BINARIES OUT: packs built binaries. Everywhere it makes an archive of the runner alone, and on Debian and
# Ubuntu a .deb of the designer.
set -euo pipefail
binaries=$(cd "$1" && pwd)
mkdir -p "$2"
out=$(cd "$2" && pwd)
cd "$(dirname "$0")/.."
umask 022

runner=$binaries/pipewright
[ ! -f "$runner.exe" ] || runner=$runner.exe
version=$("$runner" --version | cut -d ' ' -f 2)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Only what git knows, so that no run state or output of a tried example gets in.
add_manual() {
  mkdir -p "$1"
  git ls-files -z README.md CHANGELOG.md ARCHITECTURE.md LICENSE docs pipelines ':!*.gitignore' |
    tar --null -T - -cf - | tar -C "$1" --no-same-owner --no-same-permissions -xf -
}

add_completions() {
  mkdir -p "$(dirname "$2")"
  "$runner" completions "$1" >"$2"
}

archive() {
  local system name
  case "$(uname)" in
    Linux) system=linux ;;
    Darwin) system=macos ;;
    *) system=windows ;;
  esac
  name=pipewright-$version-$system-$(uname -m)
  add_manual "$stage/$name"
  install -m 755 "$runner" "$stage/$name/"
  add_completions bash "$stage/$name/completions/pipewright.bash"
  add_completions zsh "$stage/$name/completions/_pipewright"
  add_completions fish "$stage/$name/completions/pipewright.fish"
  add_completions powershell "$stage/$name/completions/pipewright.ps1"
  tar -C "$stage" -cf - "$name" | gzip >"$out/$name.tar.gz"
  echo "$out/$name.tar.gz"
}

deb() {
  local root=$stage/debian/pipewright architecture libraries
  local share=$root/usr/share
  architecture=$(dpkg --print-architecture)
  install -D -s -m 755 -t "$root/usr/bin" "$runner" "$binaries/pipewright-desktop"
  install -D -m 644 -t "$share/applications" packaging/pipewright.desktop
  install -D -m 644 src-tauri/icons/icon.png "$share/icons/hicolor/256x256/apps/pipewright.png"
  install -D -m 644 src-tauri/icons/icon.svg "$share/icons/hicolor/scalable/apps/pipewright.svg"
  install -D -m 644 LICENSE "$share/doc/pipewright/copyright"
  add_manual "$share/pipewright"
  add_completions bash "$share/bash-completion/completions/pipewright"
  add_completions zsh "$share/zsh/vendor-completions/_pipewright"
  add_completions fish "$share/fish/vendor_completions.d/pipewright.fish"

  # dpkg-shlibdeps works only in a source package.
  printf 'Source: pipewright\n\nPackage: pipewright\nArchitecture: any\n' >"$stage/debian/control"
  mkdir "$root/DEBIAN"
  libraries=$(cd "$stage" && dpkg-shlibdeps -O --warnings=0 debian/pipewright/usr/bin/*)
  (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
  cat >"$root/DEBIAN/control" <<CONTROL
Package: pipewright
Version: $version
Architecture: $architecture
Maintainer: ${MAINTAINER:-The Pipewright project}
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: ${libraries#shlibs:Depends=}, ca-certificates, tzdata
Recommends: gnome-keyring | kwalletmanager | keepassxc
Section: devel
Priority: optional
Description: Visual designer and runner for data pipelines
 Reads files, databases and APIs, reshapes and checks their records, and
 delivers them. The runner runs the same pipeline file without a window.
 .
 The manual and the examples are in /usr/share/pipewright.
CONTROL
  dpkg-deb --root-owner-group --build "$root" "$out/pipewright_${version}_$architecture.deb" >/dev/null
  echo "$out/pipewright_${version}_$architecture.deb"
}

archive
if command -v dpkg-deb >/dev/null; then deb; fi
