name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    # The app runs where glibc is at least as new as the builder's, so build on the oldest.
    runs-on: ubuntu-22.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: bash .ci/run
      - uses: actions/upload-artifact@v4
        with:
          name: linux-and-wheel
          path: |
            dist/*.tar.gz
            dist/*.whl

  licence-texts:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/upload-artifact@v4
        with:
          name: common-licences
          path: /usr/share/common-licenses

  windows-and-macos:
    needs: licence-texts
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          name: common-licences
          path: ${{ runner.temp }}/licences
      - run: python packaging/make_dist.py
        env:
          COMMON_LICENCES: ${{ runner.temp }}/licences
      - run: python packaging/check.py
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            dist/*.zip
            dist/*.tar.gz
