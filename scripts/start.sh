#!/usr/bin/env bash
# Installs what is missing, builds cudac, and builds an example with it.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_build_tools
build_in build -DCUDAC_WERROR=OFF
build/cudac build examples/module/mod.cu --libs cublas -o build/mod.so
echo "cudac is at $PWD/build/cudac, and uses $(command -v nvcc)"
