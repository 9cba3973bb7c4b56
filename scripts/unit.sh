#!/usr/bin/env bash
# Builds and runs the unit tests, which need no nvcc. Arguments go to Catch2.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_libraries
install_catch2
build_in build -DCUDAC_TESTS=ON -- --target unit_tests
build/tests/unit_tests "$@"
