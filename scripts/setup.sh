#!/usr/bin/env bash
# Installs what is missing on Debian, Ubuntu or macOS. With `e2e` or `bench`, also what those need.
set -euo pipefail
cd "$(dirname "$0")/.."

for tool in cargo npm; do
  command -v "$tool" >/dev/null || { echo "Install Rust and Node first: $tool is missing." >&2; exit 1; }
done

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    [ "$(uname)" = Darwin ] || echo "This is not Debian or Ubuntu. It needs its own names for: $*" >&2
    return
  fi
  local missing=() as_root=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}

case "${1:-build}" in
  build)
    if [ "$(uname)" = Darwin ] && ! xcode-select -p >/dev/null 2>&1; then
      xcode-select --install
      echo "Run this again once the command line tools are installed." >&2
      exit 1
    fi
    install_packages build-essential pkg-config libwebkit2gtk-4.1-dev
    [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund
    ;;
  e2e)
    install_packages webkit2gtk-driver xvfb xauth xdotool
    ;;
  bench)
    python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
    [ -d target/bench/venv ] || python3 -m venv target/bench/venv
    target/bench/venv/bin/pip install --quiet -r benches/requirements.txt
    ;;
esac
