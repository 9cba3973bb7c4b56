// The discrete Fourier transform of 32 x 32 tiles. A tile is real, so its rows 17 to 31 at the points mirror the
// others, and are left out. Filters and output gradients are conjugated there, which makes a product a correlation.
//
// A block takes 8 tiles. In the array a warp has one of them, with a column for each thread. At the points a thread has
// one row, and neighbouring threads have neighbouring tiles. Each line is transformed in a thread's own registers.
#include "launch.cuh"
#include "tiling.cuh"

namespace ck {
namespace fourier {
namespace {

constexpr int kSide = 32, kRows = kSide / 2 + 1;
using Jobs = TileJobs<kSide>;
constexpr int kBlockTiles = Jobs::kBlockTiles;
constexpr int kForward = -1, kInverse = 1;

// cos(2 pi k / 32), for k from -8 to 16. Unrolled loops make a constant of it.
__device__ __forceinline__ float cosine(int k) {
    constexpr float kQuarter[] = {1.0f,         0.980785280f, 0.923879533f, 0.831469612f, 0.707106781f,
                                  0.555570233f, 0.382683432f, 0.195090322f, 0.0f};
    return k < 0 ? kQuarter[-k] : k <= kSide / 4 ? kQuarter[k] : -kQuarter[kSide / 2 - k];
}

// value * exp(sign * 2 pi i k / 32), for k below 16.
__device__ __forceinline__ float2 turned(float2 value, int k, int sign) {
    if (k == 0) return value;
    if (k == kSide / 4) return {-sign * value.y, sign * value.x};
    const float c = cosine(k), s = sign * cosine(k - kSide / 4);
    return {c * value.x - s * value.y, s * value.x + c * value.y};
}

// Of every (32 / kLength)th element of `in`, by Cooley and Tukey's halving.
template <int kSign, int kLength = kSide>
__device__ __forceinline__ void transform(const float2* in, float2* out) {
    constexpr int kHalf = kLength / 2, kStride = kSide / kLength;
    if constexpr (kLength == 1) {
        out[0] = in[0];
    } else {
        transform<kSign, kHalf>(in, out);
        transform<kSign, kHalf>(in + kStride, out + kHalf);
#pragma unroll
        for (int k = 0; k < kHalf; ++k) {
            const float2 even = out[k], odd = turned(out[k + kHalf], k * kStride, kSign);
            out[k] = {even.x + odd.x, even.y + odd.y};
            out[k + kHalf] = {even.x - odd.x, even.y - odd.y};
        }
    }
}

struct BlockTiles {
    Placement placements[kBlockTiles];
    // [row][tile][column], padded against bank conflicts.
    float2 values[kRows][kBlockTiles][kSide + 1];
};

__global__ void __launch_bounds__(kBlockThreads, 3)
    to_points_kernel(int64_t count, Tiling tiling, const float* __restrict__ array, float2* __restrict__ points) {
    __shared__ BlockTiles tiles;
    const Jobs jobs{};
    Jobs::place(tiling, tiles.placements);
    __syncthreads();

    float2 in[kSide], out[kSide];
    const Placement placement = tiles.placements[jobs.array_tile];
    const unsigned inside = placement.rows_of(jobs.column);
    // A filter's tile is its whole plane, so flipping it is reading that backwards.
    const bool is_flipped = tiling.content == Content::kFlippedTaps;
    const int64_t pitch = is_flipped ? -tiling.columns.size : tiling.columns.size;
    array += placement.corner + (is_flipped ? tiling.rows.size * tiling.columns.size - 1 - jobs.column : jobs.column);
#pragma unroll
    for (int i = 0; i < kSide; ++i, array += pitch) in[i] = {inside >> i & 1 ? *array : 0.0f, 0.0f};
    transform<kForward>(in, out);
#pragma unroll
    for (int i = 0; i < kRows; ++i) tiles.values[i][jobs.array_tile][jobs.column] = out[i];
    __syncthreads();

    if (jobs.row >= kRows || jobs.tile_index >= count) return;
#pragma unroll
    for (int i = 0; i < kSide; ++i) in[i] = tiles.values[jobs.row][jobs.points_tile][i];
    transform<kForward>(in, out);
    const float sign = tiling.content == Content::kInputs ? 1.0f : -1.0f;
    points += jobs.row * kSide * count + jobs.tile_index;
#pragma unroll
    for (int i = 0; i < kSide; ++i, points += count) *points = {out[i].x, sign * out[i].y};
}

__global__ void __launch_bounds__(kBlockThreads, 3)
    from_points_kernel(int64_t count, Tiling tiling, const float2* __restrict__ points, Store store,
                       float* __restrict__ array) {
    __shared__ BlockTiles tiles;
    const Jobs jobs{};
    float2 in[kSide], out[kSide];
    Jobs::place(tiling, tiles.placements);
    if (jobs.row < kRows) {
        points += jobs.row * kSide * count + jobs.tile_index;
#pragma unroll
        for (int i = 0; i < kSide; ++i, points += count) in[i] = jobs.tile_index < count ? *points : float2{};
        transform<kInverse>(in, out);
#pragma unroll
        for (int i = 0; i < kSide; ++i) tiles.values[jobs.row][jobs.points_tile][i] = out[i];
    }
    __syncthreads();

#pragma unroll
    for (int i = 0; i < kRows; ++i) in[i] = tiles.values[i][jobs.array_tile][jobs.column];
#pragma unroll
    for (int i = kRows; i < kSide; ++i) in[i] = {in[kSide - i].x, -in[kSide - i].y};
    transform<kInverse>(in, out);
    const Placement placement = tiles.placements[jobs.array_tile];
    const unsigned inside = placement.rows_of(jobs.column);
    array += placement.corner + jobs.column;
#pragma unroll
    for (int i = 0; i < kSide; ++i, array += tiling.columns.size) {
        const float value = out[i].x / (kSide * kSide);
        if (inside >> i & 1) *array = store == Store::kAdd ? *array + value : value;
    }
}

cudaError_t to_points(const Tiling& tiling, const float* array, float* points, cudaStream_t stream) {
    const int64_t count = tiling.tile_count();
    return launch_blocks(to_points_kernel, divide_up(count, kBlockTiles), stream, count, tiling, array,
                         reinterpret_cast<float2*>(points));
}

cudaError_t from_points(const Tiling& tiling, const float* points, Store store, float* array, cudaStream_t stream) {
    const int64_t count = tiling.tile_count();
    return launch_blocks(from_points_kernel, divide_up(count, kBlockTiles), stream, count, tiling,
                         reinterpret_cast<const float2*>(points), store, array);
}

}  // namespace
}  // namespace fourier

Transform fourier_transform() {
    return {fourier::kSide, fourier::kRows * fourier::kSide, true, fourier::to_points, fourier::from_points};
}

}  // namespace ck
