# Checks a suite's scenarios on every pull request. Copy it to .github/workflows/ in the suite's
# repository. It needs no secret.
#
# Set the repository variable TRAJRUN_REPOSITORY to the OWNER/NAME that holds trajrun, and
# TRAJRUN_REF to a commit of it. With neither, the suite's own repository is taken to be trajrun's.
name: Check scenarios

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

env:
  SUITE: . # the folder that holds scenarios/

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - name: Get the suite
        uses: actions/checkout@v4
        with:
          fetch-depth: 0 # --changed-since reads the history
          persist-credentials: false

      - name: Get trajrun
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.TRAJRUN_REPOSITORY || github.repository }}
          ref: ${{ vars.TRAJRUN_REF }}
          path: .trajrun
          persist-credentials: false

      - name: Build trajrun
        run: |
          # Only tasks with a Dockerfile or an image need these three.
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends buildah skopeo uidmap
          .trajrun/run --version

      # Ubuntu 24.04 gives a user namespace no capabilities, unless a profile allows them.
      - name: Allow its jails
        run: |
          if grep -qs 1 /proc/sys/kernel/apparmor_restrict_unprivileged_userns; then
            .trajrun/build/trajrun doctor --apparmor-profile >"$RUNNER_TEMP/profile"
            sudo apparmor_parser --replace "$RUNNER_TEMP/profile"
          fi

      # A pull request has only the scenarios that it changes checked, and anything else all of them.
      - name: Check
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          .trajrun/build/trajrun check --suite "$SUITE" ${BASE:+--changed-since "$BASE"} \
            --junit "$RUNNER_TEMP/check.xml"

      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: check
          path: ${{ runner.temp }}/check.xml
          if-no-files-found: ignore
