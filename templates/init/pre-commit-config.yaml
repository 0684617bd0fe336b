repos:
  - repo: local
    hooks:
      - id: scx-mutate
        name: Mutation-test the staged lines
        entry: scx mutate --staged
<% if root != "." or min_score is not none %>
        args:
<% if root != "." %>
          - << ("--root=" ~ root) | tojson >>
<% endif %>
<% if min_score is not none %>
          - --min-score=<< min_score >>
<% endif %>
<% endif %>
        language: system
        files: \.sol$
        pass_filenames: false
        verbose: true
<% if fairness %>
      - id: scx-fairness
        name: Check the fairness properties
        entry: scx fairness
<% if root != "." %>
        args:
          - << ("--root=" ~ root) | tojson >>
<% endif %>
        language: system
        files: \.sol$
        pass_filenames: false
<% endif %>
