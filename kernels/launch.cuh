// Kernel launches that return their own error.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace ck {

constexpr int kBlockThreads = 256;

__host__ __device__ constexpr int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

__device__ inline int64_t thread_index() { return int64_t{blockIdx.x} * kBlockThreads + threadIdx.x; }

// Unlike <<<>>> with cudaGetLastError, this neither reports nor clears an error that the caller left behind.
template <typename Kernel, typename... Arguments>
cudaError_t launch_blocks(Kernel kernel, int64_t blocks, cudaStream_t stream, Arguments... arguments) {
    if (blocks == 0) return cudaSuccess;
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(static_cast<unsigned>(blocks));
    config.blockDim = dim3(kBlockThreads);
    config.stream = stream;
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

// Runs kernel(threads, arguments...) on at least that many threads. One grid always holds CK_MAX_ELEMENTS of them.
template <typename Kernel, typename... Arguments>
cudaError_t launch_threads(Kernel kernel, int64_t threads, cudaStream_t stream, Arguments... arguments) {
    return launch_blocks(kernel, divide_up(threads, kBlockThreads), stream, threads, arguments...);
}

}  // namespace ck
