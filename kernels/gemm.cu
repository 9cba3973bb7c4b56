#include "gemm.h"

#include <cublas_v2.h>

#include "per_device.h"
#include "scratch.h"

namespace ck {
namespace {

// 32 MiB, the most that cuBLAS recommends for any architecture.
constexpr int64_t kCublasWorkspaceFloats = 8 << 20;

cudaError_t to_cuda_error(cublasStatus_t status) {
    switch (status) {
        case CUBLAS_STATUS_SUCCESS: return cudaSuccess;
        case CUBLAS_STATUS_NOT_INITIALIZED: return cudaErrorInitializationError;
        case CUBLAS_STATUS_ALLOC_FAILED: return cudaErrorMemoryAllocation;
        case CUBLAS_STATUS_INVALID_VALUE: return cudaErrorInvalidValue;
        case CUBLAS_STATUS_ARCH_MISMATCH:
        case CUBLAS_STATUS_NOT_SUPPORTED: return cudaErrorNotSupported;
        case CUBLAS_STATUS_EXECUTION_FAILED: return cudaErrorLaunchFailure;
        default: return cudaErrorUnknown;
    }
}

struct CublasLayout {
    cublasOperation_t operation;
    int64_t row_length, batch_stride;
};

CublasLayout layout_of(Factor factor, int64_t rows, int64_t columns) {
    const int64_t row_length = factor.is_transposed ? rows : columns;
    // cuBLAS wants a positive row length even for an empty matrix.
    return {factor.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N, row_length > 0 ? row_length : 1,
            factor.is_shared ? 0 : rows * columns};
}

}  // namespace

cudaError_t gemm(Product product, Factor a, Factor b, float* c, cudaStream_t stream) {
    const CublasLayout a_layout = layout_of(a, product.m, product.k);
    const CublasLayout b_layout = layout_of(b, product.k, product.n);
    // With a workspace for each call, streams can share the handle and still get reproducible results.
    Scratch workspace(stream);
    CK_TRY(workspace.allocate(kCublasWorkspaceFloats));
    return per_device<cublasHandle_t>().use([&](cublasHandle_t& handle) {
        // A new handle's math mode is true float32.
        if (!handle) CK_TRY(to_cuda_error(cublasCreate(&handle)));
        CK_TRY(to_cuda_error(cublasSetStream(handle, stream)));
        CK_TRY(to_cuda_error(cublasSetWorkspace(handle, workspace.data(), kCublasWorkspaceFloats * sizeof(float))));
        // cuBLAS is column-major and sees every matrix transposed, so it computes c' = B' * A'.
        const auto multiply = [&](auto function, auto alpha, auto beta) {
            using Element = decltype(alpha);
            return to_cuda_error(
                function(handle, b_layout.operation, a_layout.operation, product.n, product.m, product.k, &alpha,
                         reinterpret_cast<const Element*>(b.data), b_layout.row_length, b_layout.batch_stride,
                         reinterpret_cast<const Element*>(a.data), a_layout.row_length, a_layout.batch_stride, &beta,
                         reinterpret_cast<Element*>(c), product.n, product.m * product.n, product.batch));
        };
        return product.is_complex ? multiply(cublasCgemmStridedBatched_64, cuComplex{product.alpha, 0.0f},
                                             cuComplex{product.beta, 0.0f})
                                  : multiply(cublasSgemmStridedBatched_64, product.alpha, product.beta);
    });
}

cudaError_t release_cublas_handle() {
    return per_device<cublasHandle_t>().release(
        [](cublasHandle_t handle) { return to_cuda_error(cublasDestroy(handle)); });
}

}  // namespace ck
