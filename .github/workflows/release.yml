# The Windows and macOS jobs have never been run.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: source packaging/environment.sh && install_system_packages
      - run: pip install ".[bundle]" && python packaging/bundle.py
      - run: python packaging/try_out.py dist/bei-studio/bei-studio
      - if: runner.os == 'Windows'
        run: choco install innosetup --no-progress && iscc "-DVersion=${GITHUB_REF_NAME#v}" packaging/windows.iss
      - if: runner.os == 'macOS'
        run: |
          codesign --force --deep --sign - "dist/BEI Studio.app"
          hdiutil create -volname "BEI Studio" -srcfolder "dist/BEI Studio.app" dist/bei-studio-macos.dmg
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist/bei-studio-*
  publish:
    needs: bundle
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" bei-studio-*
        env:
          GH_TOKEN: ${{ github.token }}
