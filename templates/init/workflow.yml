<% macro set_up() %>
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          submodules: recursive
          persist-credentials: false
      - uses: actions/cache/restore@v5
        with:
          path: ~/.cargo/bin/scx
          key: scx-${{ runner.os }}-${{ env.SCX_VERSION }}
          fail-on-cache-miss: true
<%- endmacro %>
# Mutation-tests the lines that a pull request changes, and everything on a push.
name: scx

on:
  pull_request:
  push:
    branches: [main, master]

permissions:
  contents: read

env:
  SCX_VERSION: << version | tojson >>
  PROJECT: << root | tojson >>

jobs:
  install:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/cache@v5
        id: cache
        with:
          path: ~/.cargo/bin/scx
          key: scx-${{ runner.os }}-${{ env.SCX_VERSION }}
      - name: Build scx
        if: steps.cache.outputs.cache-hit != 'true'
<% if git %>
        env:
          SCX_GIT: << git | tojson >>
        run: cargo install --locked --git "$SCX_GIT" --version "$SCX_VERSION" forge-scx
<% else %>
        run: cargo install --locked --version "$SCX_VERSION" forge-scx
<% endif %>

  mutate:
    needs: install
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        # One machine each. Count on for more.
        shard: [1, 2]
    steps:
<< set_up() >>
      # If the contracts import npm or Soldeer packages, install them here; forge too, if tests need it.
      - uses: actions/cache@v5
        with:
          path: ${{ env.PROJECT }}/scx-out/cache
          key: scx-cache-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: scx-cache-${{ matrix.shard }}-
      - name: Judge this shard's mutants
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        # The gate is for the merged score, so a shard has none.
        run: scx mutate --root="$PROJECT" --shard "$SHARD" --min-score 0 ${GITHUB_BASE_REF:+--since "origin/$GITHUB_BASE_REF"}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: scx-shard-${{ matrix.shard }}
          path: ${{ env.PROJECT }}/scx-out/mutation.json
          overwrite: true

  report:
    needs: mutate
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
<< set_up() >>
      - uses: actions/download-artifact@v8
        with:
          pattern: scx-shard-*
          path: ${{ runner.temp }}/shards
      - name: Merge the shards
        run: |
          shopt -s globstar
          scx report "$RUNNER_TEMP"/shards/**/mutation.json --root="$PROJECT" --github --html<% if min_score is not none %> --min-score << min_score >><% endif +%>
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: scx-report
          path: ${{ env.PROJECT }}/scx-out/mutation.html
          overwrite: true
<% if fairness %>

  fairness:
    needs: install
    runs-on: ubuntu-latest
    steps:
<< set_up() >>
      - name: Check the fairness properties
        run: scx fairness --root="$PROJECT" --github
<% endif %>
