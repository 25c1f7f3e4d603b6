# A tag such as v0.1.0 makes a draft release. Started by hand, it only builds.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest system that has WebKitGTK 4.1, since a binary needs the glibc that it was built with.
          - { os: ubuntu-22.04 }
          - { os: macos-latest, bundle: dmg }
          - { os: windows-latest, bundle: nsis }
    runs-on: ${{ matrix.os }}
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95

      - name: Build and try the packages
        if: runner.os == 'Linux'
        run: make test-package

      - name: Build the runner's archive and the designer's installer
        if: runner.os != 'Linux'
        env:
          BUNDLE: ${{ matrix.bundle }}
          AWS_LC_SYS_PREBUILT_NASM: "1"
        run: |
          npm ci --no-audit --no-fund
          npm run build
          cargo build --release --locked -p pipewright
          target/release/pipewright test pipelines
          packaging/package.sh target/release target/package
          npx --yes @tauri-apps/cli@2.13 build --bundles "$BUNDLE" -- --locked
          find "target/release/bundle/$BUNDLE" -maxdepth 1 \( -name '*.dmg' -o -name '*.exe' \) -exec cp {} target/package \;

      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ runner.os }}
          path: target/package
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: packages
          merge-multiple: true
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=${GITHUB_REF_NAME#v}
          test -f "packages/pipewright_${version}_amd64.deb" || { echo "The tag is not the version in Cargo.toml." >&2; exit 1; }
          (cd packages && sha256sum -- * >../SHA256SUMS)
          awk -v version="$version" '/^## / { is_wanted = $2 == version; next } is_wanted' CHANGELOG.md >notes.md
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file notes.md packages/* SHA256SUMS
