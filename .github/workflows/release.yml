name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    name: ${{ matrix.target }}
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, exe: .exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/trestle${{ matrix.exe }}
      PROVIDER: target/test-providers/terraform-provider-fw${{ matrix.exe }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: tests/providers/go.mod
          cache: false
      - uses: pulumi/actions@v7
        with:
          pulumi-version: 3.277.0
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: cargo build --locked --release --target "$TARGET"
        env:
          TRESTLE_DOWNLOAD_URL: github://api.github.com/${{ github.repository }}
      - name: The binary is the tag's version
        run: test "v$("$BINARY" -version)" = "$GITHUB_REF_NAME"
      - name: The binary is static
        if: runner.os == 'Linux'
        run: file "$BINARY" | grep -E 'static(ally|-pie) linked'
      - run: go -C tests/providers build -o "../../$PROVIDER" ./cmd/terraform-provider-fw
      - run: scripts/smoke "$BINARY" "$PROVIDER"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: ${{ env.BINARY }}
          if-no-files-found: error

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          path: builds
      - name: Pack the archives and their checksums
        run: |
          for binary in builds/*/trestle*; do
            scripts/release --binary "$binary" "$(basename "$(dirname "$binary")")"
          done
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --draft --generate-notes target/dist/*
        env:
          GH_TOKEN: ${{ github.token }}
