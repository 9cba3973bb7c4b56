// Gives back what the library keeps between calls.
#include "cudac_kernels.h"
#include "gemm.h"
#include "scratch.h"

cudaError_t ck_release(void) {
    const cudaError_t handle_error = ck::release_cublas_handle();
    const cudaError_t pool_error = ck::release_scratch_pool();
    return handle_error != cudaSuccess ? handle_error : pool_error;
}
