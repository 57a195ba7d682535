# Lints and tests the tool. The other workflows are the ones that `proofpages init` writes.
name: Tool

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: tool-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          # The last one runs the suite. The installation tests also use the newest.
          python-version: |
            3.13
            3.11
          cache: pip
          cache-dependency-path: requirements.*
      - name: Install actionlint
        run: |
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
      - run: .ci/run
