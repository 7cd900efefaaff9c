# The laptop's tests on the systems that laptops have, and the client under each one's real scheduler.
# Only Linux has been run so far, so expect the first run to find things.
name: laptops
on: [pull_request, workflow_dispatch]
permissions:
  contents: read
jobs:
  laptop:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.13"
          activate-environment: true
      - run: uv pip install --constraint constraints.txt --editable . --group dev
      # The schedulers' stand-ins are shell scripts, so the next step tries the real ones.
      - run: pytest tests/laptop tests/protocol tests/network -m "not slow" --ignore tests/laptop/test_timers.py
      - name: Connect the client, revoke a skill, and have the scheduler take it away
        run: |
          export SKILLDESK_HOME="$RUNNER_TEMP/desk"
          skilldesk import skilldesk/daily/examples/release-notes --yes
          skilldesk export "$RUNNER_TEMP/export"
          uv tool install "$RUNNER_TEMP"/export/client/*/*.whl
          client() { SKILLDESK_HOME="$RUNNER_TEMP/a laptop" "$(uv tool dir --bin)/skilldesk" "$@"; }
          client connect "$RUNNER_TEMP/export" --agent claude-code --agent codex --yes
          client doctor
          test -d ~/.claude/skills/release-notes
          skilldesk revoke release-notes --yes
          if [ "$RUNNER_OS" = Windows ]; then
            schtasks //Run //TN skilldesk-resync
          else
            launchctl kickstart "gui/$(id -u)/skilldesk-resync"
          fi
          sleep 30
          test ! -d ~/.claude/skills/release-notes
          client disconnect --yes
