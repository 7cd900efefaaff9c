# GitHub Actions: check the team's skills on each pull request. Copy this to .github/workflows/ in the repository that
# holds them.
#
# Set the repository variable SKILLDESK_SOURCE to where pip gets skilldesk, such as
# git+https://github.com/acme/skilldesk@COMMIT. The job needs no secret, and runs nothing of a skill.
name: skilldesk check
on:
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Outside the checkout, since Python would import a pull request's own venv.py.
      - working-directory: ${{ runner.temp }}
        run: |
          : "${SOURCE:?Set the repository variable SKILLDESK_SOURCE.}"
          python3 -m venv skilldesk && skilldesk/bin/pip install --quiet "$SOURCE"
        env:
          SOURCE: ${{ vars.SKILLDESK_SOURCE }}
      # An alarm or an unreadable skill fails the job. Add --fail-on warning to be stricter.
      - run: |
          "$RUNNER_TEMP/skilldesk/bin/skilldesk" check . --team
