- id: ensembra-review
  name: Ensembra review
  description: Has Ensembra's auditors read the staged change.
  entry: examples/pre-commit --from-clone
  language: script
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
  pass_filenames: false
  always_run: true # a commit that only deletes has no file to match
  verbose: true # a pass may come with limits and lesser findings
