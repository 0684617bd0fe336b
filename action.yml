name: scx
description: Mutation testing and fairness checking for Foundry projects, with annotations and a job summary
branding:
  icon: check-circle
  color: orange

inputs:
  command:
    description: "`mutate` or `fairness`"
    default: mutate
  root:
    description: The project's folder
    default: .
  paths:
    description: Files, folders or globs, one a line. By default the project's sources.
    default: ""
  since:
    description: >-
      For `mutate`, judge only the lines changed since this revision; empty for all.
      By default the base of a pull request. It needs a checkout with `fetch-depth: 0`.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) || '' }}
  min-score:
    description: For `mutate`, fail under this score, in percent
    default: ""
  shard:
    description: For `mutate`, the part to judge, as K/N
    default: ""
  args:
    description: More arguments for scx, one a line
    default: ""
  cache:
    description: Whether to keep builds and verdicts between runs
    default: "true"
  binary:
    description: An scx that is installed already. By default the action builds its own, and caches it.
    default: ""

runs:
  using: composite
  steps:
    - name: Identify this scx
      id: source
      if: inputs.binary == ''
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        hash=$(find Cargo.toml Cargo.lock src templates -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | git hash-object --stdin)
        echo "key=scx-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$hash" >>"$GITHUB_OUTPUT"
    - uses: actions/cache/restore@v5
      id: built
      if: inputs.binary == ''
      with:
        path: ${{ runner.temp }}/scx
        key: ${{ steps.source.outputs.key }}
    - name: Build scx
      if: inputs.binary == '' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path . --root "$RUNNER_TEMP/scx"
    # Both caches are saved by a step of their own, since a job that fails its gate would not save them.
    - uses: actions/cache/save@v5
      if: inputs.binary == '' && steps.built.outputs.cache-hit != 'true'
      with:
        path: ${{ runner.temp }}/scx
        key: ${{ steps.source.outputs.key }}
    - uses: actions/cache/restore@v5
      id: verdicts
      if: inputs.cache == 'true'
      with:
        path: ${{ inputs.root }}/scx-out/cache
        key: scx-cache-${{ runner.os }}-${{ inputs.command }}-${{ inputs.shard }}-${{ github.sha }}
        restore-keys: scx-cache-${{ runner.os }}-${{ inputs.command }}-${{ inputs.shard }}-
    - name: Run scx
      shell: bash
      env:
        SCX_BINARY: ${{ inputs.binary || format('{0}/scx/bin/scx', runner.temp) }}
        SCX_COMMAND: ${{ inputs.command }}
        SCX_ROOT: ${{ inputs.root }}
        SCX_PATHS: ${{ inputs.paths }}
        SCX_SINCE: ${{ inputs.since }}
        SCX_MIN_SCORE: ${{ inputs.min-score }}
        SCX_SHARD: ${{ inputs.shard }}
        SCX_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action"
    - uses: actions/cache/save@v5
      if: ${{ !cancelled() && inputs.cache == 'true' && steps.verdicts.outputs.cache-hit != 'true' }}
      with:
        path: ${{ inputs.root }}/scx-out/cache
        key: ${{ steps.verdicts.outputs.cache-primary-key }}
