// A module with one kernel and one cuBLAS call:  cudac build mod.cu --libs cublas
#include <cublas_v2.h>

static __global__ void count_from_one(int n, float* values) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) values[i] = static_cast<float>(i + 1);
}

// Puts 1 + 2 + ... + n in `sum`. Returns a CUDA error code, which is 0 on success.
extern "C" int sum_to(int n, float* sum) {
    float* values = nullptr;
    cudaError_t status = cudaMalloc(&values, n * sizeof(float));
    if (status != cudaSuccess) return status;
    count_from_one<<<(n + 255) / 256, 256>>>(n, values);
    status = cudaGetLastError();

    cublasHandle_t cublas = nullptr;
    if (status == cudaSuccess && cublasCreate(&cublas) != CUBLAS_STATUS_SUCCESS) status = cudaErrorInitializationError;
    if (status == cudaSuccess && cublasSasum(cublas, n, values, 1, sum) != CUBLAS_STATUS_SUCCESS)
        status = cudaErrorUnknown;
    if (cublas != nullptr) cublasDestroy(cublas);
    cudaFree(values);
    return status;
}
