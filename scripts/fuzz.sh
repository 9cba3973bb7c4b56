#!/usr/bin/env bash
# fuzz.sh SECONDS [PARSER]...: fuzzes each parser for that long, under the address and undefined-behaviour
# sanitizers. A find is left in tests/data/finds, where the unit tests replay it.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh

seconds=${1:?usage: fuzz.sh SECONDS [PARSER]...}
shift
(($#)) || set -- flags ini options_file stage_list diagnostics cache_entry worker_stream report elf

install_build_tools
install_catch2
apt_install clang libclang-rt-dev
build_in build-fuzz -DCMAKE_CXX_COMPILER=clang++ -DCUDAC_TESTS=ON -DCUDAC_SANITIZE=fuzzer-no-link,address,undefined \
    -- --target fuzz_parsers

mkdir -p build-fuzz/corpus/elf
nvcc -cubin -arch=sm_90 examples/project/scale.cu -o build-fuzz/corpus/elf/cubin
gcc -shared -fPIC -s examples/module/load.c -o build-fuzz/corpus/elf/library

status=0
for parser; do
    mkdir -p "build-fuzz/corpus/$parser" "tests/data/finds/$parser"
    FUZZ_PARSER=$parser FUZZ_CORPUS=build-fuzz/corpus/$parser build-fuzz/tests/fuzz_parsers \
        -max_total_time="$seconds" -timeout=10 -artifact_prefix="tests/data/finds/$parser/" \
        "build-fuzz/corpus/$parser" 2>"build-fuzz/$parser.log" || status=1
    echo "$parser: $(tail -n 1 "build-fuzz/$parser.log")"
done
exit "$status"
