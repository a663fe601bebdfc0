# Keeps one pull request up to date with the sure steps of `memkit curate`.
name: Memory cleanup

on:
  schedule:
    - cron: "43 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: memory-cleanup

env:
  MEMKIT_PACKAGE: @PACKAGE@
  BRANCH: memkit/cleanup
  BOT: 41898282+github-actions[bot]@users.noreply.github.com

jobs:
  cleanup:
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
    steps:
      # Git keeps no token, so only the last step can push.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install memkit
        run: python -m pip install "$MEMKIT_PACKAGE"
      - name: Make the cleanup
        run: |
          git branch --show-current > "$RUNNER_TEMP/base"
          git switch --quiet --no-track --create "$BRANCH"
          memkit curate --pull-request --format markdown --all --apply > "$RUNNER_TEMP/summary.md"
          cat "$RUNNER_TEMP/summary.md" >> "$GITHUB_STEP_SUMMARY"
          git add --all
          if ! git diff --cached --quiet; then
            git -c user.name="github-actions[bot]" -c user.email="$BOT" commit --quiet --message "Clean up agent memory"
          fi
      - name: Keep the pull request
        env:
          GH_TOKEN: ${{ github.token }}
          # Git gives the token only to github.com.
          GIT_CONFIG_COUNT: "1"
          GIT_CONFIG_KEY_0: credential.https://github.com.helper
          GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f'
        run: |
          base=$(cat "$RUNNER_TEMP/base")
          pushed=$(git rev-parse --quiet --verify "refs/remotes/origin/$BRANCH" || true)
          # A fork may have a branch of the same name.
          number=$(gh pr list --head "$BRANCH" --state open --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$pushed" ] && [ -n "$(git log --format=%ae%n%ce "$base..$pushed" | grep --invert-match --fixed-strings "$BOT")" ]; then
            echo "::notice::Someone has committed to $BRANCH, so it is left as it is. Delete it to start again."
            exit 0
          fi
          if git diff --quiet "$base" HEAD; then
            if [ -n "$number" ]; then
              gh pr close "$number" --comment "Nothing is left to clean up."
            fi
            exit 0
          fi
          if [ -z "$pushed" ] || ! git diff --quiet "$pushed" HEAD; then
            git push --quiet --force-with-lease="refs/heads/$BRANCH:$pushed" origin "HEAD:refs/heads/$BRANCH"
          fi
          # A body holds 65,536 characters.
          {
            head --bytes 60000 "$RUNNER_TEMP/summary.md" | iconv -c -f UTF-8 -t UTF-8 || true
            if [ "$(wc --bytes < "$RUNNER_TEMP/summary.md")" -gt 60000 ]; then
              printf '\n\nThe rest is in the summary of the job.\n'
            fi
            printf '\nTo turn a step down, list its id as dismiss under [curate] in memkit.toml.\n'
          } > "$RUNNER_TEMP/body.md"
          if [ -n "$number" ]; then
            gh pr edit "$number" --body-file "$RUNNER_TEMP/body.md"
          else
            gh pr create --base "$base" --head "$BRANCH" --title "Clean up agent memory" --body-file "$RUNNER_TEMP/body.md"
          fi
