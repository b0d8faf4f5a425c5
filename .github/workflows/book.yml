name: Book

on:
  push:
  pull_request:
  workflow_dispatch: # also builds and publishes the full edition

permissions:
  contents: read

env:
  # The Binder and Colab buttons open the very notebooks that were built.
  FRUITLIB_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}
  FRUITLIB_REVISION: ${{ github.sha }}

jobs:
  quick:
    runs-on: ubuntu-24.04 # has the Chrome that the tests drive
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the tests make models with the released code
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
      - name: Keep the pretrained weights
        uses: actions/cache@v6
        with:
          path: ~/.cache/huggingface
          key: weights-${{ hashFiles('fruitlib/pretrained/weights.py') }}
      - name: Lint, build the quick edition, and test
        run: .ci/run
      - uses: actions/upload-artifact@v7
        with:
          name: quick-edition
          path: _build/html
          if-no-files-found: error
          retention-days: 7

  full:
    if: github.event_name == 'workflow_dispatch'
    needs: quick
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
      - name: Resume from the last run
        id: last
        uses: actions/cache/restore@v6
        with:
          path: |
            _build
            ~/.cache/fruitlib
            ~/.cache/huggingface
          key: full-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: full-
      - name: Build the full edition
        run: make replication
        timeout-minutes: 270 # leaves time to save what is done
      - name: Save what is done
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v6
        with:
          path: |
            _build
            ~/.cache/fruitlib
            ~/.cache/huggingface
          key: ${{ steps.last.outputs.cache-primary-key }}
      - name: Test its pages
        run: .venv/bin/pytest tests/test_built_book.py tests/test_browser.py
      - name: Offer it as a zip file
        uses: actions/upload-artifact@v7
        with:
          name: full-edition
          path: _build/html
          if-no-files-found: error
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  deploy:
    needs: full
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    concurrency: pages
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
