- id: memkit-check
  name: memkit check
  description: Check agents' memory and instruction files. It reads all that git tracks or would add.
  entry: memkit check --git-only
  language: python
  pass_filenames: false
  always_run: true
