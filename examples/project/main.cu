#include <cstdio>

#include "scale.h"

int main() {
    constexpr int count = 1024;
    float* values = nullptr;
    if (cudaMalloc(&values, count * sizeof(float)) != cudaSuccess) values = nullptr;
    scale(values, count);
    std::printf("factor %d\n", scale_factor);
    cudaFree(values);
}
