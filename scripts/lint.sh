#!/usr/bin/env bash
# Formatting, linters and type checks. It needs the build directory that test.sh leaves.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

apt_install clang-format clang-tidy shellcheck mypy
conda_install linting ruff

git ls-files -z '*.cpp' '*.hpp' '*.c' '*.h' '*.cu' '*.cuh' ':!tests/benchmark/workloads' |
    xargs -0 clang-format --dry-run --Werror
shellcheck -x scripts/*.sh .ci/run kernels/bench/*.sh
"$tools/linting/bin/ruff" check --quiet tests
"$tools/linting/bin/ruff" format --quiet --check tests
mypy --strict --cache-dir build/mypy tests/benchmark

# Each part is checked as the one unit that it is compiled as.
sed -n 's/.*"file": "\(.*\)".*/\1/p' build/compile_commands.json | grep -v tests/unit/main.cpp |
    xargs -d '\n' -n 1 -P "$(nproc)" clang-tidy -p build --quiet --config-file=.clang-tidy --extra-arg=-Wno-error \
        --extra-arg=-Wno-unknown-warning-option 2> >(grep -v 'warnings generated' >&2)
echo "The linters found nothing."
