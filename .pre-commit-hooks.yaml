- id: memkit-check
  name: memkit check
  description: Check agents' memory and instruction files. Deleting code can make a note false, so it always runs.
  entry: memkit check .
  language: python
  pass_filenames: false
  always_run: true
