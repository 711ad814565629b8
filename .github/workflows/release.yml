name: Release

# A tag publishes. A run started by hand does all but that.
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - name: Keep the tests' line ends
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - name: Let the tests use the sandbox
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y bubblewrap tmux zsh
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: go test -timeout 45m ./...

  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - uses: mamba-org/setup-micromamba@v2
      - run: |
          packaging/install-tools "$RUNNER_TEMP/tools"
          echo "$RUNNER_TEMP/tools/bin" >>"$GITHUB_PATH"
      - run: packaging/build --address "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - name: Check that the tag is the version in the source
        if: github.ref_type == 'tag'
        run: ls "dist/lathe-${GITHUB_REF_NAME#v}-linux-amd64.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: dist

  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.runner }}
    env:
      MAIN_JOB: TestScripts/^(fix|undo|formats|code_commands)$
    steps:
      - name: Keep the tests' line ends
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: dist
      - name: Run the installer
        run: |
          mkdir "$LATHE_TEST_HOME"
          go test -v -run RealRelease ./packaging/install
        env:
          LATHE_TEST_RELEASE: ${{ github.workspace }}/dist
          LATHE_TEST_HOME: ${{ runner.temp }}/home
      - name: Do the main job with what it installed
        run: go test -v -run "$MAIN_JOB" ./cmd/lathe
        env:
          LATHE_TEST_BINARY: ${{ runner.temp }}/home/${{ runner.os == 'Windows' && 'Programs/lathe/lathe.exe' || '.local/bin/lathe' }}
      - name: Check that the .deb has a sandbox under Ubuntu's restriction, and does the main job
        if: runner.os == 'Linux'
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=1
          sudo apt-get update
          sudo apt-get install -y bubblewrap ./dist/lathe_*_"$(dpkg --print-architecture)".deb
          { /usr/bin/lathe doctor || true; } | grep -E '^ok +sandbox' # it fails for want of a model
          LATHE_TEST_BINARY=/usr/bin/lathe go test -v -run "$MAIN_JOB" ./cmd/lathe

  publish:
    needs: [test, try]
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes "See CHANGELOG.md for what changed, and docs/install.md for how to install."
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
