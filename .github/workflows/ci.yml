name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install the oldest supported Rust
        run: |
          rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
          rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - uses: actions/cache@v5
        with:
          path: .tools
          key: tools-${{ runner.os }}-${{ hashFiles('scripts/install-tools', 'scripts/node/package-lock.json') }}
      - run: .ci/run
      - name: Run the action on the example
        uses: ./
        with:
          binary: target/debug/scx
          root: examples/vault
          since: ""
