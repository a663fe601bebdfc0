# Checks agent memory, and publishes it to GitHub Pages.
name: Memory

on:
  push:
  pull_request:
  schedule:
    - cron: "17 */6 * * *"
  workflow_dispatch:

permissions: {}

env:
  MEMKIT_PACKAGE: @PACKAGE@
  # Pages may be public even if this repository or a source is not. Set this to "true" to publish there even so.
  MEMKIT_PUBLIC_PAGES: "false"
  # Git gives SOURCES_TOKEN only to github.com, and uses it for SSH addresses there too.
  GIT_CONFIG_COUNT: "3"
  GIT_CONFIG_KEY_0: credential.https://github.com.helper
  GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$SOURCES_TOKEN"; }; f'
  GIT_CONFIG_KEY_1: url.https://github.com/.insteadOf
  GIT_CONFIG_VALUE_1: "git@github.com:"
  GIT_CONFIG_KEY_2: url.https://github.com/.insteadOf
  GIT_CONFIG_VALUE_2: ssh://git@github.com/

jobs:
  # Nothing waits for this job, so a finding never blocks the deploy.
  check:
    if: github.event_name != 'push' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      SOURCES_TOKEN: ${{ secrets.@SECRET@ }}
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
      # Any pull request can read a cache, so a public repository that reads private sources keeps none.
      - uses: actions/cache@v5
        if: github.event.repository.private || env.SOURCES_TOKEN == ''
        with:
          path: ~/.cache/memkit/cache.sqlite3
          key: memkit-${{ github.job }}-${{ github.run_id }}
          restore-keys: memkit-${{ github.job }}-
      - name: Compare
        if: github.event_name == 'pull_request'
        run: |
          memkit compare "origin/$GITHUB_BASE_REF" --format markdown --fail-on never >> "$GITHUB_STEP_SUMMARY"
          memkit compare "origin/$GITHUB_BASE_REF" --format github
      - name: Check
        if: github.event_name != 'pull_request'
        run: |
          @SUMMARY@ --format markdown --fail-on never >> "$GITHUB_STEP_SUMMARY"
          @CHECK@ --format github

  build:
    if: github.event_name != 'pull_request' && (github.event_name != 'push' || github.ref_name == github.event.repository.default_branch)
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: read
    env:
      SOURCES_TOKEN: ${{ secrets.@SECRET@ }}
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
      # Any pull request can read a cache, so a public repository that reads private sources keeps none.
      - uses: actions/cache@v5
        if: github.event.repository.private || env.SOURCES_TOKEN == ''
        with:
          path: ~/.cache/memkit/cache.sqlite3
          key: memkit-${{ github.job }}-${{ github.run_id }}
          restore-keys: memkit-${{ github.job }}-
      - id: pages
        uses: actions/configure-pages@v6
      - name: Keep a private repository's memory off a public site
        if: env.MEMKIT_PUBLIC_PAGES != 'true'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          is_private=$(gh api "repos/$GITHUB_REPOSITORY" --jq .private)
          is_public_site=$(gh api "repos/$GITHUB_REPOSITORY/pages" --jq .public)
          if [ "$is_public_site" != false ] && { [ "$is_private" != false ] || [ -n "$SOURCES_TOKEN" ]; }; then
            echo "::error::Anyone could read this site. Make Pages private, or set MEMKIT_PUBLIC_PAGES in this workflow."
            exit 1
          fi
      - name: Build
        env:
          MEMKIT_SITE_URL: ${{ steps.pages.outputs.base_url }}/
        run: @BUILD@
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/site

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
        uses: actions/deploy-pages@v5
