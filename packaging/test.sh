#!/usr/bin/env bash
# test.sh PACKAGES: unpacks the packages in that folder, and runs an example with each program outside the checkout.
set -euo pipefail
packages=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."
away=$(mktemp -d)
trap 'rm -rf "$away"' EXIT

# With the runner, and the folder of examples that came with it.
run_example() (
  cd "$away"
  if ldd "$1" | grep -E 'gtk|gdk|webkit|X11|wayland|dbus'; then
    echo "The runner needs a GUI library." >&2
    exit 1
  fi
  "$1" run "$2/parts-to-api/parts-to-api.pipeline.json" --log off
  test -s "$2/parts-to-api/out/rejects.csv"
  "$1" test "$2"
)

mkdir "$away/archive"
tar -C "$away/archive" --strip-components 1 -xzf "$packages"/pipewright-*.tar.gz
run_example "$away/archive/pipewright" "$away/archive/pipelines"

dpkg-deb --field "$packages"/pipewright_*.deb Depends | grep libwebkit2gtk-4.1
dpkg-deb --extract "$packages"/pipewright_*.deb "$away/deb"
share=$away/deb/usr/share
desktop-file-validate "$share/applications/pipewright.desktop"
test -s "$share/icons/hicolor/256x256/apps/pipewright.png"
bash -n "$share/bash-completion/completions/pipewright"
run_example "$away/deb/usr/bin/pipewright" "$share/pipewright/pipelines"
PIPEWRIGHT_BINARIES=$away/deb/usr/bin xvfb-run -a -s '-screen 0 1280x800x24' npx vitest run --root tests/e2e example.test
