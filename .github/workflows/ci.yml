name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    name: Linux, every test and lint
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # scripts/setup installs Debian's packages. The init process collects the programs that tests kill.
    container:
      image: rust:1.95-bookworm
      options: --init --shm-size 1g
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: .ci/run

  # Nobody can answer a permission prompt on a hosted runner, so this job drives no app. It shows that the program
  # links and starts, and that the tests that need no desktop pass.
  macos:
    name: macOS, build, clippy and unit tests
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95.0 --profile minimal --component clippy && rustup default 1.95.0
      - run: cargo build --locked
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo test --locked --workspace --no-fail-fast --lib --bins --test macos
      - name: Install the app, have launchd run its daemon, and remove it
        shell: bash
        run: |
          # Status 1 says that a grant is missing.
          target/debug/glassledger permissions --json >permissions.json || [ $? -eq 1 ]
          jq . permissions.json
          jq --exit-status .identity.hasBundleIdentity permissions.json
          target/debug/glassledger permissions --uninstall
