# Publishes agent memory to GitHub Pages, which may be public even if this repository is not.
name: Memory

on:
  push:
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:

permissions: {}

env:
  MEMKIT_PACKAGE: ".[notebook]"

jobs:
  # Nothing waits for this job, so a finding never blocks the deploy.
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      # A token that can read the private sources. Git asks for it only on github.com.
      SOURCES_TOKEN: ${{ secrets.MEMKIT_TOKEN }}
      GIT_CONFIG_COUNT: "1"
      GIT_CONFIG_KEY_0: credential.https://github.com.helper
      GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$SOURCES_TOKEN"; }; f'
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install memkit
        run: python -m pip install "$MEMKIT_PACKAGE"
      - name: Check
        run: |
          memkit check --demo --format markdown --fail-on never >> "$GITHUB_STEP_SUMMARY"
          memkit check --demo --fail-on never --format github

  build:
    if: github.event_name != 'push' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      SOURCES_TOKEN: ${{ secrets.MEMKIT_TOKEN }}
      GIT_CONFIG_COUNT: "1"
      GIT_CONFIG_KEY_0: credential.https://github.com.helper
      GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$SOURCES_TOKEN"; }; f'
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install memkit
        run: python -m pip install "$MEMKIT_PACKAGE"
      - name: Build
        run: mkdocs build --strict --site-dir public
      - uses: actions/upload-pages-artifact@v4
        with:
          path: public

  deploy:
    needs: build
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
