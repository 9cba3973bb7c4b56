#!/usr/bin/env bash
# Formatting, linters and type checks. It needs the build directory that test.sh leaves.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

apt_install clang-format shellcheck mypy g++-mingw-w64-x86-64-posix
conda_install linting ruff
# From 21 on it skips the system's headers, which halves its time.
conda_install tidy clang-tools=22 clang-22

git ls-files -z '*.cpp' '*.hpp' '*.c' '*.h' '*.cu' '*.cuh' ':!tests/benchmark/workloads' |
    xargs -0 clang-format --dry-run --Werror
shellcheck -x scripts/*.sh tests/*.sh .ci/run kernels/bench/*.sh
"$tools/linting/bin/ruff" check --quiet tests python
"$tools/linting/bin/ruff" format --quiet --check tests python
mypy --strict --cache-dir build/mypy tests/benchmark tests/e2e/mutation.py python/cudac

tidy() {
    xargs -d '\n' -I FILE -P "$(nproc)" "$tools/tidy/bin/clang-tidy" FILE --quiet --config-file=.clang-tidy \
        --extra-arg=-Wno-error --extra-arg=-Wno-unknown-warning-option "$@" 2> >(grep -v 'warnings\? generated' >&2)
}
units_of() { sed -n 's/.*"file": "\(.*\)".*/\1/p' "$1/compile_commands.json"; }

# Each part is checked as the one unit that it is compiled as.
units_of build | grep -v tests/unit/main.cpp | tidy -p build
printf '%s\n' tests/fuzz/main.cpp src/cache/no_libraries.cpp | tidy -- -std=c++20 -Isrc
cmake -S . -B build/windows-lint -G Ninja --toolchain cmake/mingw-w64.cmake >/dev/null
mingw=$(dirname "$(x86_64-w64-mingw32-g++-posix -print-libgcc-file-name)")/include/c++
{ units_of build/windows-lint | grep cudac_os.dir; echo tests/e2e/fake_nvcc.cpp; } |
    tidy -- -std=c++20 -Isrc --target=x86_64-w64-mingw32 -isystem build/windows-lint/headers \
        -isystem "$mingw" -isystem "$mingw/x86_64-w64-mingw32"
echo "The linters found nothing."
