#!/usr/bin/env bash
# sanitize.sh address,undefined|thread [PYTEST_ARGUMENT]...: runs the tests on a build with those sanitizers.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

sanitizers=${1:?usage: sanitize.sh address,undefined|thread [PYTEST_ARGUMENT]...}
shift
export TEST_BUILD_DIR=$PWD/build-${sanitizers%%,*}
export TEST_TIERS=${TEST_TIERS-differential resume heavy manual servers browser clang packages}

install_build_tools
install_test_tools
build_in "$TEST_BUILD_DIR" -DCUDAC_TESTS=ON -DCUDAC_SANITIZE="$sanitizers" -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-O1

# Findings go to files, so that one counts even in a test that expects cudac to fail.
findings=$TEST_BUILD_DIR/findings
rm -rf "$findings"
mkdir "$findings"
# One cudac may run under another's tracing library, which is then loaded before the sanitizer's.
export ASAN_OPTIONS=log_path=$findings/address:verify_asan_link_order=0
export UBSAN_OPTIONS=log_path=$findings/undefined TSAN_OPTIONS=log_path=$findings/thread

status=0
"$TEST_BUILD_DIR/tests/unit_tests" || status=1
"$python" -m pytest tests/e2e "$@" || status=1
if grep -r '' "$findings"; then status=1; fi
exit "$status"
