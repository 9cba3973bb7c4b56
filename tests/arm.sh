#!/usr/bin/env bash
# What scripts/arm.sh runs on its emulated Arm system, from the project's root.
set -euo pipefail

build-arm/tests/unit_tests

cd "$(mktemp -d)"
cat >k.cu <<'END'
#include <cstdio>
__global__ void fill(float* x) { x[threadIdx.x] = 1.0f; }
int main() { std::printf("%d\n", 42); }
END

# expect RESULT: the cache answers so, and plain nvcc makes the same object.
expect() {
    rm -rf reports
    CUDAC_VERIFY=1 CUDAC_REPORT_DIR=reports cudac nvcc -c -O2 -arch=sm_90 k.cu
    for field in "\"result\": \"$1\"" '"fallback": null' '"verified": "same"'; do
        grep -q "$field" reports/* || { cat reports/*; echo "The report lacks $field" >&2; return 1; }
    done
    echo "$1, and the same as nvcc's"
}

expect miss
expect hit
for value in 2 3; do
    sed -i "s/= ..0f/= $value.0f/" k.cu
    expect partial
done
cudac resume list
cudac resume stop
[[ $(cudac run k.cu -arch=sm_90) == 42 ]]
echo "The tests passed on $(uname -m)."
