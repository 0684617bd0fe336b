- id: scx-mutate
  name: scx mutate
  description: Mutation-test the staged lines. With `args` such as `[--min-score=80]`, a lower score stops the commit.
  entry: scx mutate --staged
  language: rust
  files: \.sol$
  pass_filenames: false
  verbose: true

- id: scx-fairness
  name: scx fairness
  description: Check the `@fairness` properties. A violation stops the commit.
  entry: scx fairness
  language: rust
  files: \.sol$
  pass_filenames: false
