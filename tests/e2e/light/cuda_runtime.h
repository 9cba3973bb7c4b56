// What most tests give nvcc's tools in place of the toolkit's cuda_runtime.h, which nvcc puts before every source.
// The real one brings the C and C++ libraries and all of CUDA's math with it, and parsing those five times is most
// of a small compile. This has only what the tests' kernels and nvcc's own launch code use.
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <crt/host_config.h>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__

#include <builtin_types.h>
#include <device_launch_parameters.h>

extern "C" {
int atexit(void (*)()) throw();
__attribute__((noreturn)) void exit(int) throw();
__host__ __device__ unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, CUstream_st* = 0);
__device__ __device_builtin__ void __syncthreads();
__host__ __device__ __device_builtin__ float expf(float) throw();
__host__ __device__ __device_builtin__ float tanhf(float) throw();

cudaError_t cudaMalloc(void**, size_t);
cudaError_t cudaFree(void*);
cudaError_t cudaLaunchKernel(const void*, dim3, dim3, void**, size_t, cudaStream_t);
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1201
cudaError_t __cudaGetKernel(cudaKernel_t*, const void*);
cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void**, size_t, cudaStream_t);
static inline cudaError_t __cudaLaunchKernel_helper(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                                                    size_t shared, cudaStream_t stream) {
    return __cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}
#endif
}

template <class T>
cudaError_t cudaMalloc(T** pointer, size_t size) {
    return cudaMalloc((void**)pointer, size);
}
#endif
