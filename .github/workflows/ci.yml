# The same scripts as on any other machine. Tests that need the reference material are skipped, since it is not public.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --shm-size 2g
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        command:
          - ci/test && ci/quickstart
          - ci/matrix 'cpu-*' package
          - ci/matrix 'cuda-*'
          - ci/matrix 'hip-*'
          - ci/matrix 'openmp-*' level-zero oclgrind
          - ci/matrix aarch64 ppc64le
          - ci/lint
    steps:
      - run: apt-get -qq update && apt-get -qq install --no-install-recommends git ca-certificates curl bzip2
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      # With CI=true, which GitHub sets, a missing reference would be a failure.
      - run: git config --global --add safe.directory "$PWD" && export CI=false && ${{ matrix.command }}
