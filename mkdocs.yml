site_name: memkit
site_description: Load, check, curate and publish the memory of AI coding agents.
docs_dir: site
site_dir: build
use_directory_urls: false # So that the pages also read from disk.

theme:
  name: material
  icon:
    logo: material/brain
  features: [navigation.tabs, navigation.sections, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: { icon: material/weather-night, name: Switch to dark mode }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: { icon: material/weather-sunny, name: Switch to light mode }

extra_css: [copy.css]

markdown_extensions: [def_list, pymdownx.highlight, pymdownx.superfences, { toc: { permalink: true } }]

plugins:
  - memkit:
      demo: true
      notebooks: [tour, health, curation, agents]

validation:
  anchors: warn
  omitted_files: warn

nav:
  - Start:
      - index.md
      - glossary.md
      - other-tools.md
  - Guide:
      - context.md
      - checks.md
      - truth.md
      - audit.md
      - review.md
      - cleanup.md
      - usage.md
      - curation.md
      - loading.md
      - search.md
      - notebooks.md
      - privacy.md
      - publishing.md
      - ci.md
      - sync.md
      - agents.md
  - Formats:
      - formats/oacp.md
      - formats/ostwin.md
      - formats/overdeck.md
      - formats/claude.md
      - Instruction files: formats/instructions.md
      - formats/skills.md
      - formats/octo.md
      - formats/prd.md
      - formats/openclaw.md
      - formats/hermes.md
      - formats/notes.md
  - Reference:
      - commands.md
      - check-list.md
      - api.md
      - settings.md
      - limits.md
      - performance.md
      - architecture.md
