name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # The tests cover both sandbox levels, and Ubuntu denies the namespaces that the full one needs.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # They run as root, but without its rights or as another user, and the checkout and toolchains are in this home.
      - run: chmod o+rx "$HOME"
      - run: sudo env "PATH=$PATH" "RUSTUP_HOME=$HOME/.rustup" .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm run build
      # Many end-to-end tests read /proc or try Linux's sandbox levels. These do neither.
      - run: sh bin/with-bun test --timeout 60000 src/app src/features src/ui src/runtime src/agent src/providers src/sandbox src/store src/protocol src/lib e2e/demo e2e/providers e2e/plan e2e/approvals

  # What a person does first, on the platforms that the whole suite does not cover.
  platforms:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    defaults:
      run:
        # Named, it has pipefail.
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - run: npm install -g pnpm@10 && pip install uv
      - if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm run build
      - name: Doctor proves the sandbox
        run: dist/xagent doctor --json | tee /dev/stderr | jq -e '.checks[] | select(.name == "sandbox") | .proof.level == "full"'
      - run: dist/xagent demo
      - name: Everyday tools work in the sandbox
        # On macOS, pip's lived-in home has another layout than the test expects.
        run: npm run test:tools -- -t '^(npm|pnpm|uv|Cargo|Go) (fresh|lived-in) home|^pip fresh home'

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [linux, macos, platforms]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mlugg/setup-zig@v2
        with:
          version: 0.15.2
      - run: npm run release
      - name: Check that the tag is the version
        run: test "v$(dist/release/xagent-linux-x64 --version)" = "$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/release/*
        env:
          GH_TOKEN: ${{ github.token }}
