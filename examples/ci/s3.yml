# A GitHub Actions workflow whose cudac cache is in S3. Copy it to .github/workflows/.
name: CUDA
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  id-token: write # to be given AWS keys for this job alone

jobs:
  build:
    runs-on: self-hosted # with a CUDA toolkit and cudac; no GPU is needed
    env:
      CUDAC_CACHE_REMOTE: s3://example-bucket/cudac
      CUDAC_CACHE_BASE_DIR: ${{ github.workspace }}
      CUDAC_CACHE_REMOTE_READ_ONLY: ${{ github.event_name == 'pull_request' }}
      AWS_REGION: us-east-1
    steps:
      - uses: actions/checkout@v4
      # A pull request can change this file, so only the writing role's trust policy, which must name the main branch,
      # keeps it from writing. One from a fork gets no keys, and reads only if the bucket is public.
      - uses: aws-actions/configure-aws-credentials@v4
        if: ${{ !github.event.pull_request.head.repo.fork }}
        with:
          aws-region: ${{ env.AWS_REGION }}
          role-to-assume: ${{ github.event_name == 'push' && vars.CACHE_WRITER_ROLE || vars.CACHE_READER_ROLE }}
      - name: Build
        run: make -j"$(nproc)" NVCC="cudac nvcc"
      - name: Send what a slow network left
        if: ${{ always() && github.event_name == 'push' }}
        continue-on-error: true
        run: cudac cache flush
