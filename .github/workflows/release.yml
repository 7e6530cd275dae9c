# Releases the version in Cargo.toml. It is started by hand and makes the tag itself, because the tagged commit must
# hold the digests of the binaries. docs/install.md describes the steps.
name: Release

on:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: release

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: .ci/compat
      - run: .ci/install --verifier crates git

  build:
    strategy:
      matrix:
        # The Linux binaries are static, and those for macOS are built for 11.0, so no image limits where they run.
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: pipx install maturin==1.17.1
      - run: packaging/build dist
      - name: Run the main job from the wheel and from the archive
        if: runner.os == 'Linux'
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0 # for the test of name lookups
          .ci/install --from dist wheel action
      - name: Start both programs from the wheel
        if: runner.os == 'macOS'
        run: |
          pipx install dist/*.whl
          scanseal --version
          scanseal-verify --version
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.runner }}
          path: dist/
          if-no-files-found: error

  publish:
    needs: [check, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write # to push the tag and create the release
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0 # with the tags, so that a version is not released twice
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
          merge-multiple: true
      - name: Pin the binaries, tag that commit, and publish it
        env:
          GH_TOKEN: ${{ github.token }}
          IS_PRIVATE: ${{ github.event.repository.private }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          if [[ $IS_PRIVATE == true ]]; then
            # Other repositories' jobs cannot download a private release, so the archives go into the commit.
            tag=$(packaging/tag dist/*-linux-*.tar.gz)
          else
            tag=$(packaging/tag --url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download" dist/*.tar.gz)
          fi
          git -c credential.helper='!gh auth git-credential' push origin "refs/tags/$tag"
          cd dist
          sha256sum -- *.tar.gz *.whl >SHA256SUMS
          notes="In workflows, use \`$GITHUB_REPOSITORY@$(git rev-parse HEAD)\`."
          gh release create "$tag" --verify-tag --generate-notes --notes "$notes" -- *.tar.gz *.whl SHA256SUMS
