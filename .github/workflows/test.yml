name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: Linux, ${{ matrix.script }}
    strategy:
      fail-fast: false
      matrix:
        script: [.ci/run, scripts/cross]
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: tests/providers/go.mod
          cache-dependency-path: tests/**/go.sum
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - uses: actions/cache@v5
        with:
          path: ~/.cache/trestle-tools
          key: tools-${{ matrix.script }}-${{ hashFiles('scripts/tools', 'tests/tools/**', 'Cargo.lock') }}
          restore-keys: tools-${{ matrix.script }}-
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: ${{ matrix.script }}

  other-systems:
    name: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      EXE: ${{ startsWith(matrix.runner, 'windows') && '.exe' || '' }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v7
        with:
          go-version-file: tests/providers/go.mod
          cache-dependency-path: tests/providers/go.sum
      - uses: pulumi/actions@v7
        with:
          pulumi-version: 3.277.0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: go -C tests/providers build -o ../../target/test-providers/ ./cmd/terraform-provider-fw
      - run: cargo test --locked --no-fail-fast --features processes
      - run: scripts/smoke "target/debug/trestle$EXE" "target/test-providers/terraform-provider-fw$EXE"
