# After scripts/release.sh: rattler-build build --recipe packaging/conda --target-platform linux-64
# It packs the release's archive, since conda-forge has no libiberty to build the program with.
context:
  version: "0.3.0"
  processor: ${{ "aarch64" if target_platform == "linux-aarch64" else "x86_64" }}

package:
  name: cudac
  version: ${{ version }}

source:
  - path: ../../dist/cudac-${{ version }}-Linux-${{ processor }}.tar.gz

build:
  number: 0
  skip: not linux
  script: cp -r bin include lib share "$PREFIX"
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=2.28

tests:
  - script:
      - cudac --version

about:
  summary: Builds CUDA code faster than nvcc, with the result that nvcc would have made
  license_file: share/doc/cudac/THIRD-PARTY-LICENCES.txt
