#!/usr/bin/env bash
# Installs what is missing, builds cudac and runs the tests. Arguments go to pytest.
# TEST_TIERS names further groups of tests, which docs/contributing.md lists.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_build_tools
install_test_tools
build_in build -DCUDAC_TESTS=ON -DCUDAC_WERROR=ON -DCUDAC_PYTEST="$tools/python/bin/pytest"
if in_tier windows; then
    # Little optimisation halves this build's time, and none would give its objects too many sections.
    build_in build-windows --toolchain cmake/mingw-w64.cmake -DCUDAC_WERROR=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-Og
fi

PATH=/usr/bin:/bin build/tests/unit_tests
build/tests/unit_tests "[nvcc]"
"$python" -m pytest tests/e2e "$@"
