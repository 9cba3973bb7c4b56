// Sum and maximum. Two passes in a fixed order, without atomics, give the same bits on every run.
#include <cmath>

#include "arguments.h"
#include "launch.cuh"
#include "scratch.h"
#include "status.h"

namespace ck {
namespace {

constexpr int kReduceItems = 8;
constexpr int kReduceTile = kReduceItems * kBlockThreads;
constexpr int64_t kMaxPartials = 8192;

struct Sum {
    // Keeps the error from growing with n. Only one addition per kReduceItems is done in double, which most GPUs
    // are slow at.
    using Total = double;
    static constexpr float kIdentity = 0.0f;
    template <typename T>
    __device__ static T combine(T a, T b) {
        return a + b;
    }
};

struct Max {
    using Total = float;
    static constexpr float kIdentity = -INFINITY;
    // Not fmaxf, which would drop NaN.
    __device__ static float combine(float a, float b) { return a > b || isnan(a) ? a : b; }
};

// Leaves one result per block.
template <typename Reduction>
__global__ void reduce_kernel(int64_t n, const float* __restrict__ x, float* __restrict__ results) {
    using Total = typename Reduction::Total;
    Total total = Reduction::kIdentity;
    const int64_t step = int64_t{gridDim.x} * kReduceTile;
    for (int64_t first = int64_t{blockIdx.x} * kReduceTile + threadIdx.x; first < n; first += step) {
        float group = Reduction::kIdentity;
#pragma unroll
        for (int item = 0; item < kReduceItems; ++item) {
            const int64_t i = first + item * kBlockThreads;
            group = Reduction::combine(group, i < n ? x[i] : Reduction::kIdentity);
        }
        total = Reduction::combine(total, Total{group});
    }

    __shared__ Total totals[kBlockThreads];
    totals[threadIdx.x] = total;
    for (unsigned half = kBlockThreads / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            totals[threadIdx.x] = Reduction::combine(totals[threadIdx.x], totals[threadIdx.x + half]);
    }
    if (threadIdx.x == 0) results[blockIdx.x] = static_cast<float>(totals[0]);
}

template <typename Reduction>
cudaError_t reduce(int64_t n, const float* x, float* result, cudaStream_t stream) {
    if (!valid_sizes({n}) || !valid_arrays({{x, n}}, {result, 1})) return cudaErrorInvalidValue;
    const auto kernel = reduce_kernel<Reduction>;
    if (n <= kReduceTile) return launch_blocks(kernel, 1, stream, n, x, result);

    const int64_t blocks = min(divide_up(n, kReduceTile), kMaxPartials);
    Scratch partials(stream);
    CK_TRY(partials.allocate(blocks));
    CK_TRY(launch_blocks(kernel, blocks, stream, n, x, partials.data()));
    return launch_blocks(kernel, 1, stream, blocks, partials.data(), result);
}

}  // namespace
}  // namespace ck

cudaError_t ck_sum(int64_t n, const float* x, float* result, cudaStream_t stream) {
    return ck::reduce<ck::Sum>(n, x, result, stream);
}

cudaError_t ck_max(int64_t n, const float* x, float* result, cudaStream_t stream) {
    return ck::reduce<ck::Max>(n, x, result, stream);
}
