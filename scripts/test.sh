#!/usr/bin/env bash
# Installs what is missing, builds cudac, and runs the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

install_build_tools
install_test_tools
build_in build -DCUDAC_TESTS=ON -DCUDAC_WERROR=ON

mkdir -p build/test-tools
ln -sf "$tools"/testing/bin/{actionlint,meson} build/test-tools
ln -sf "$(command -v clangd-19)" build/test-tools/clangd
export PATH=$PWD/build/test-tools:$PATH
export TEST_NEW_MAKE=$tools/testing/bin/make
export TEST_TOOLKITS=${TEST_TOOLKITS-$tools/cuda-12.4}
build/tests/unit_tests
pytest-3 tests/e2e "$@"
