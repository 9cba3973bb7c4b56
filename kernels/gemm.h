// Batches of row-major matrix products through cuBLAS.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace ck {

// One dense matrix for each product of a batch, or one that they all share.
struct Factor {
    const float* data;
    bool is_transposed = false;
    bool is_shared = false;

    Factor transposed() const { return {data, true, is_shared}; }
    Factor shared() const { return {data, is_transposed, true}; }
};

// `batch` times c = alpha * A * B + beta * c, where A is m x k and B is k x n.
struct Product {
    int64_t batch, m, n, k;
    float beta = 0.0f;
    float alpha = 1.0f;
    // Each element is then a real part and an imaginary part, aligned to 8 bytes.
    bool is_complex = false;
};

cudaError_t gemm(Product product, Factor a, Factor b, float* c, cudaStream_t stream);

// Destroys the current device's cuBLAS handle.
cudaError_t release_cublas_handle();

}  // namespace ck
