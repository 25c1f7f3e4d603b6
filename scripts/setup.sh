#!/usr/bin/env bash
# Installs what is missing on Debian, Ubuntu or macOS. An argument asks for what that kind of test or build needs.
set -euo pipefail
cd "$(dirname "$0")/.."

for tool in cargo npm; do
  command -v "$tool" >/dev/null || { echo "Install Rust and Node first: $tool is missing." >&2; exit 1; }
done

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    [ "$(uname)" = Darwin ] || echo "This is not Debian or Ubuntu. It needs its own names for: $*" >&2
    return
  fi
  local missing=()
  for package in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  as_root apt-get update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}

# The tests start servers of their own, so no cluster or service is set up.
install_postgres() {
  ! compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null || return 0
  install_packages postgresql-common
  command -v dpkg-query >/dev/null || return 0
  local setting=/etc/postgresql-common/createcluster.d/pipewright.conf status=0
  as_root mkdir -p "$(dirname "$setting")"
  echo 'create_main_cluster = false' | as_root tee "$setting" >/dev/null
  install_packages postgresql || status=$?
  as_root rm "$setting"
  return "$status"
}

# make_venv FOLDER PIP_ARGUMENTS...
make_venv() {
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
  [ -d "$1" ] || python3 -m venv "$1"
  "$1/bin/pip" install --quiet "${@:2}"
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
  databases)
    if [ "$(uname)" = Darwin ]; then
      for formula in postgresql@17 mariadb; do
        brew list "$formula" >/dev/null 2>&1 || brew install "$formula"
      done
    else
      install_postgres
      command -v mariadb-install-db >/dev/null || install_packages mariadb-server-core mariadb-client-core
      install_packages openssl
    fi
    ;;
  keychain)
    [ "$(uname)" = Darwin ] || install_packages dbus gnome-keyring
    ;;
  e2e)
    install_packages webkit2gtk-driver xvfb xauth xdotool
    ;;
  package)
    [ "$(uname)" = Darwin ] || install_packages dpkg-dev binutils desktop-file-utils
    ;;
  deployment)
    command -v systemd-analyze >/dev/null || install_packages systemd
    make_venv target/cluster/venv kubernetes-validate
    ;;
  cluster)
    install_postgres
    command -v java >/dev/null || install_packages openjdk-17-jre-headless
    make_venv target/cluster/venv 'pyspark>=4,<5'
    ;;
  bench)
    make_venv target/bench/venv -r benches/requirements.txt
    PATH="$PWD/target/bench/node/bin:$PWD/target/bench/nginx/usr/sbin:$PATH:/usr/sbin"
    if [ "$(uname)" = Darwin ]; then
      command -v nginx >/dev/null || brew install nginx
    elif ! command -v nginx >/dev/null; then
      # Only unpacked, as installing it would start a web server on every address.
      (cd target/bench && apt-get download nginx && dpkg-deb --extract nginx_*.deb nginx)
    fi
    if [ "$(node -p 'parseInt(process.versions.node)')" -lt 22 ]; then
      command -v micromamba >/dev/null || { echo "Node-RED needs Node 22: install that, or micromamba." >&2; exit 1; }
      micromamba create --yes --quiet --prefix "$PWD/target/bench/node" --channel conda-forge 'nodejs>=22'
    fi
    [ -d target/bench/node-red/node_modules ] || npm install --no-audit --no-fund --prefix target/bench/node-red node-red@5
    ;;
  *)
    echo "Choose build, databases, keychain, e2e, package, deployment, cluster or bench." >&2
    exit 2
    ;;
esac
