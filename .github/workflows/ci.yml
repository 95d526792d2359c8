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
      - name: Prove the sandbox
        run: dist/xagent doctor --json | jq -e '.checks[] | select(.name == "sandbox") | .status != "failed" and .proof.level != "none"'

  release:
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [linux, macos]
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
