// A block transforms 32 tiles, one axis at a time, and turns them in shared memory in between: that way neighbouring
// threads touch neighbouring addresses both in the array and at the points. The bases are kernel arguments, so that
// two kernels serve every array and filter size.
#include "launch.cuh"
#include "tiling.cuh"
#include "winograd_basis.h"

namespace ck {
namespace winograd {
namespace {

constexpr int kPoints = kTile * kTile;
using Jobs = TileJobs<kTile>;
constexpr int kBlockTiles = Jobs::kBlockTiles;

struct Bases {
    Basis rows, columns;
};

// A row or column of a tile.
struct Line {
    float at[kTile];
};

__device__ Line apply(const Basis& basis, const Line& line) {
    Line result = {};
#pragma unroll
    for (int i = 0; i < kPoints; ++i) result.at[i / kTile] += basis.at[i / kTile][i % kTile] * line.at[i % kTile];
    return result;
}

struct BlockTiles {
    Placement placements[kBlockTiles];
    // [row][column][tile], padded against bank conflicts.
    float values[kTile][kTile][kBlockTiles + 4];
};

__global__ void to_points_kernel(int64_t count, Tiling tiling, Bases bases, const float* __restrict__ array,
                                 float* __restrict__ points) {
    __shared__ BlockTiles tiles;
    const Jobs jobs{};
    Jobs::place(tiling, tiles.placements);
    __syncthreads();

    Line line;
    const Placement placement = tiles.placements[jobs.array_tile];
    const unsigned inside = placement.rows_of(jobs.column);
    array += placement.corner + jobs.column;
#pragma unroll
    for (int i = 0; i < kTile; ++i, array += tiling.columns.size) line.at[i] = inside >> i & 1 ? *array : 0.0f;
    line = apply(bases.rows, line);
#pragma unroll
    for (int i = 0; i < kTile; ++i) tiles.values[i][jobs.column][jobs.array_tile] = line.at[i];
    __syncthreads();

    if (jobs.tile_index >= count) return;
#pragma unroll
    for (int i = 0; i < kTile; ++i) line.at[i] = tiles.values[jobs.row][i][jobs.points_tile];
    line = apply(bases.columns, line);
    points += jobs.row * kTile * count + jobs.tile_index;
#pragma unroll
    for (int i = 0; i < kTile; ++i, points += count) *points = line.at[i];
}

__global__ void from_points_kernel(int64_t count, Tiling tiling, Bases bases, const float* __restrict__ points,
                                   Store store, float* __restrict__ array) {
    __shared__ BlockTiles tiles;
    const Jobs jobs{};
    Line line;
    points += jobs.row * kTile * count + jobs.tile_index;
#pragma unroll
    for (int i = 0; i < kTile; ++i, points += count) line.at[i] = jobs.tile_index < count ? *points : 0.0f;
    Jobs::place(tiling, tiles.placements);
    line = apply(bases.columns, line);
#pragma unroll
    for (int i = 0; i < kTile; ++i) tiles.values[jobs.row][i][jobs.points_tile] = line.at[i];
    __syncthreads();

#pragma unroll
    for (int i = 0; i < kTile; ++i) line.at[i] = tiles.values[i][jobs.column][jobs.array_tile];
    line = apply(bases.rows, line);
    const Placement placement = tiles.placements[jobs.array_tile];
    const unsigned inside = placement.rows_of(jobs.column);
    array += placement.corner + jobs.column;
#pragma unroll
    for (int i = 0; i < kTile; ++i, array += tiling.columns.size) {
        if (inside >> i & 1) *array = store == Store::kAdd ? *array + line.at[i] : line.at[i];
    }
}

Basis basis_of(const TiledAxis& axis, Content content) {
    if (content == Content::kInputs) return input_basis();
    if (content == Content::kOutputs) return output_basis(axis.taps);
    return filter_basis(axis.taps, content == Content::kTaps ? Taps::kInOrder : Taps::kFlipped);
}

cudaError_t to_points(const Tiling& tiling, const float* array, float* points, cudaStream_t stream) {
    const int64_t count = tiling.tile_count();
    const Bases bases = {basis_of(tiling.rows, tiling.content), basis_of(tiling.columns, tiling.content)};
    return launch_blocks(to_points_kernel, divide_up(count, kBlockTiles), stream, count, tiling, bases, array, points);
}

// The transpose of to_points.
cudaError_t from_points(const Tiling& tiling, const float* points, Store store, float* array, cudaStream_t stream) {
    const int64_t count = tiling.tile_count();
    const Bases bases = {transposed(basis_of(tiling.rows, tiling.content)),
                         transposed(basis_of(tiling.columns, tiling.content))};
    return launch_blocks(from_points_kernel, divide_up(count, kBlockTiles), stream, count, tiling, bases, points, store,
                         array);
}

}  // namespace
}  // namespace winograd

Transform winograd_transform() {
    return {winograd::kTile, winograd::kPoints, false, winograd::to_points, winograd::from_points};
}

}  // namespace ck
