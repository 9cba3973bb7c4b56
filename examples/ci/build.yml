# A GitHub Actions workflow with cudac's cache, gates and summary. Copy it to .github/workflows/.
name: CUDA
on: [push, pull_request]

jobs:
  build:
    runs-on: self-hosted # with a CUDA toolkit and cudac; no GPU is needed
    env:
      CUDAC_CACHE_DIR: ${{ github.workspace }}/.cudac/cache
      CUDAC_CACHE_BASE_DIR: ${{ github.workspace }}
      CUDAC_CACHE_MAX_SIZE: 2G
      CUDAC_REPORT_DIR: ${{ github.workspace }}/.cudac/reports
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: .cudac/cache
          key: cudac-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: cudac-
      - name: Build
        run: cudac build kernels/*.cu --libs cublas --arch 80,90 --max-registers 168 --fail-on-spill
      - uses: actions/cache/save@v4
        if: always() # a failed build has finished stages that the next one can use
        with:
          path: .cudac/cache
          key: cudac-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Summarise
        if: always()
        run: |
          cudac report "$CUDAC_REPORT_DIR" --format markdown >> "$GITHUB_STEP_SUMMARY"
          cudac report "$CUDAC_REPORT_DIR" --format html -o build.html --no-annotations
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: build-timeline
          path: build.html
