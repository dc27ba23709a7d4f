# Builds every wheel with scripts/wheels, and tests each on its own kind of machine.
# A tag then gets a draft release with the wheels and the source archive.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        platform:
          [glibc-x86_64, glibc-arm64, musl-x86_64, musl-arm64, macos-x86_64, macos-arm64, windows-x86_64]
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/wheels --out dist --platform ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist

  source:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: pipx run build --sdist
      - name: Install it without a compiler
        run: |
          python3 -m venv "$RUNNER_TEMP/environment"
          CC=/bin/false CXX=/bin/false "$RUNNER_TEMP/environment/bin/pip" install dist/*.tar.gz
          "$RUNNER_TEMP/environment/bin/python" -c "import isotok._kernel"
      - uses: actions/upload-artifact@v4
        with:
          name: source
          path: dist

  test:
    needs: build
    runs-on: ${{ matrix.machine.runner }}
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14", "3.14t"]
        machine:
          - { platform: glibc-x86_64, runner: ubuntu-24.04 }
          - { platform: glibc-arm64, runner: ubuntu-24.04-arm }
          - { platform: musl-x86_64, runner: ubuntu-24.04, image: alpine }
          - { platform: musl-arm64, runner: ubuntu-24.04-arm, image: alpine }
          - { platform: macos-x86_64, runner: macos-15-intel }
          - { platform: macos-arm64, runner: macos-15 }
          - { platform: windows-x86_64, runner: windows-2025 }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: ${{ matrix.machine.platform }}
          path: dist
      - if: ${{ !matrix.machine.image }}
        uses: astral-sh/setup-uv@v7
      - if: ${{ !matrix.machine.image }}
        run: sh .ci/wheel dist ${{ matrix.python }}
      - if: ${{ matrix.machine.image }}
        run: >-
          docker run --rm --volume "$PWD:/isotok" --workdir /isotok ${{ matrix.machine.image }}
          sh -c "apk add libstdc++ uv && sh .ci/wheel dist ${{ matrix.python }}"

  release:
    if: github.ref_type == 'tag'
    needs: [source, test]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
