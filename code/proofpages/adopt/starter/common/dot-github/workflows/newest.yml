# Finds the posts that newer packages have made untrue. It publishes nothing.
name: Newest packages

on:
  schedule:
    - cron: "23 5 3 * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "@python@"
      - run: make venv LOCK=
      - run: make check LOCK=
      - name: Upload the pictures that changed
        if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: drift
          path: .cache/proofpages/drift
          include-hidden-files: true
          if-no-files-found: ignore
