// Finds the GPU to run on.
#pragma once

#include "device_array.h"

namespace check {

// Prints the current GPU's name. With no GPU it exits with 77, which test runners take as "skipped".
inline void find_gpu_or_skip() {
    constexpr int kExitSkipped = 77;
    int device = 0;
    const cudaError_t error = cudaGetDevice(&device);
    if (error == cudaErrorNoDevice || error == cudaErrorInsufficientDriver || error == cudaErrorStubLibrary) {
        std::printf("skipped: no usable GPU (%s)\n", cudaGetErrorString(error));
        std::exit(kExitSkipped);
    }
    REQUIRE_CUDA(error);
    cudaDeviceProp properties;
    REQUIRE_CUDA(cudaGetDeviceProperties(&properties, device));
    std::printf("%s (sm_%d%d)\n", properties.name, properties.major, properties.minor);
}

}  // namespace check
