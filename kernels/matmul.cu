// The matrix product of the C interface.
#include "arguments.h"
#include "gemm.h"

cudaError_t ck_matmul(int transpose_a, int transpose_b, int64_t m, int64_t n, int64_t k, float alpha, const float* a,
                      const float* b, float beta, float* c, cudaStream_t stream) {
    if (!ck::valid_sizes({m, k}) || !ck::valid_sizes({k, n}) || !ck::valid_sizes({m, n}) ||
        !ck::valid_arrays({{a, m * k}, {b, k * n}}, {c, m * n})) {
        return cudaErrorInvalidValue;
    }
    if (m == 0 || n == 0) return cudaSuccess;
    return ck::gemm({1, m, n, k, beta, alpha}, {a, transpose_a != 0}, {b, transpose_b != 0}, c, stream);
}
