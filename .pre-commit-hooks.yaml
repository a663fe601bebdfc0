- id: memkit-check
  name: memkit check
  description: Check agents' memory and instruction files. It reads them all, whichever files are staged.
  entry: memkit check .
  language: python
  pass_filenames: false
  always_run: true
