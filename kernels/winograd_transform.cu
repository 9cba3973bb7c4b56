// A block transforms 32 tiles, one axis at a time, and turns them in shared memory in between: that way neighbouring
// threads touch neighbouring addresses both in the array and at the points. The bases are kernel arguments, so that
// two kernels serve every array and filter size.
#include "winograd_transform.cuh"

#include "geometry.cuh"
#include "launch.cuh"
#include "status.h"

namespace ck {
namespace winograd {
namespace {

constexpr int kBlockTiles = kBlockThreads / kTile;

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

// Bit i is set if element i of a tile that begins at `start` lies inside the array.
__device__ unsigned inside_mask(const TiledAxis& axis, int64_t start) {
    const auto bits_below = [&](int64_t end) { return (1u << min(max(end, int64_t{0}), int64_t{axis.extent})) - 1; };
    return bits_below(axis.size - start) & ~bits_below(-start);
}

// Where a tile lies in the array.
struct Placement {
    int64_t corner;
    unsigned row_mask, column_mask;

    // Bit i is set if row i of this column lies inside the array.
    __device__ unsigned rows_of(int column) const { return column_mask >> column & 1 ? row_mask : 0; }
};

struct BlockTiles {
    Placement placements[kBlockTiles];
    // [row][column][tile], padded against bank conflicts.
    float values[kTile][kTile][kBlockTiles + 4];

    // One thread for each tile does the divisions.
    __device__ void place(const Tiling& tiling, int64_t count) {
        if (threadIdx.x >= kBlockTiles) return;
        const int64_t tile = int64_t{blockIdx.x} * kBlockTiles + threadIdx.x;
        const TiledAxis &rows = tiling.rows, &columns = tiling.columns;
        const Position position = position_of(tile, rows.tiles, columns.tiles);
        const int64_t plane = position.plane % tiling.batch * tiling.channels + position.plane / tiling.batch;
        const int64_t top = position.row * rows.step - rows.pad, left = position.column * columns.step - columns.pad;
        placements[threadIdx.x] = {(plane * rows.size + top) * columns.size + left,
                                   tile < count ? inside_mask(rows, top) : 0, inside_mask(columns, left)};
    }
};

// A thread's two jobs: a column of one tile in the array, and a row of another at the points.
struct Jobs {
    unsigned array_tile = threadIdx.x / kTile, column = threadIdx.x % kTile;
    unsigned points_tile = threadIdx.x % kBlockTiles, row = threadIdx.x / kBlockTiles;
    int64_t tile_index = int64_t{blockIdx.x} * kBlockTiles + points_tile;
};

__global__ void to_points_kernel(int64_t count, Tiling tiling, const float* __restrict__ array,
                                 float* __restrict__ points) {
    __shared__ BlockTiles tiles;
    const Jobs jobs{};
    tiles.place(tiling, count);
    __syncthreads();

    Line line;
    const Placement placement = tiles.placements[jobs.array_tile];
    const unsigned inside = placement.rows_of(jobs.column);
    array += placement.corner + jobs.column;
#pragma unroll
    for (int i = 0; i < kTile; ++i, array += tiling.columns.size) line.at[i] = inside >> i & 1 ? *array : 0.0f;
    line = apply(tiling.rows.basis, line);
#pragma unroll
    for (int i = 0; i < kTile; ++i) tiles.values[i][jobs.column][jobs.array_tile] = line.at[i];
    __syncthreads();

    if (jobs.tile_index >= count) return;
#pragma unroll
    for (int i = 0; i < kTile; ++i) line.at[i] = tiles.values[jobs.row][i][jobs.points_tile];
    line = apply(tiling.columns.basis, line);
    points += jobs.row * kTile * count + jobs.tile_index;
#pragma unroll
    for (int i = 0; i < kTile; ++i, points += count) *points = line.at[i];
}

__global__ void from_points_kernel(int64_t count, Tiling tiling, const float* __restrict__ points, Store store,
                                   float* __restrict__ array) {
    __shared__ BlockTiles tiles;
    const Jobs jobs{};
    Line line;
    points += jobs.row * kTile * count + jobs.tile_index;
#pragma unroll
    for (int i = 0; i < kTile; ++i, points += count) line.at[i] = jobs.tile_index < count ? *points : 0.0f;
    tiles.place(tiling, count);
    line = apply(tiling.columns.basis, line);
#pragma unroll
    for (int i = 0; i < kTile; ++i) tiles.values[jobs.row][i][jobs.points_tile] = line.at[i];
    __syncthreads();

#pragma unroll
    for (int i = 0; i < kTile; ++i) line.at[i] = tiles.values[i][jobs.column][jobs.array_tile];
    line = apply(tiling.rows.basis, line);
    const Placement placement = tiles.placements[jobs.array_tile];
    const unsigned inside = placement.rows_of(jobs.column);
    array += placement.corner + jobs.column;
#pragma unroll
    for (int i = 0; i < kTile; ++i, array += tiling.columns.size) {
        if (inside >> i & 1) *array = store == Store::kAdd ? *array + line.at[i] : line.at[i];
    }
}

}  // namespace

cudaError_t to_points(const Tiling& tiling, const float* array, Scratch& points, cudaStream_t stream) {
    const int64_t count = tiling.tile_count();
    CK_TRY(points.allocate(kPoints * count));
    return launch_blocks(to_points_kernel, divide_up(count, kBlockTiles), stream, count, tiling, array, points.data());
}

cudaError_t from_points(Tiling tiling, const float* points, Store store, float* array, cudaStream_t stream) {
    const int64_t count = tiling.tile_count();
    tiling.rows.basis = transposed(tiling.rows.basis);
    tiling.columns.basis = transposed(tiling.columns.basis);
    return launch_blocks(from_points_kernel, divide_up(count, kBlockTiles), stream, count, tiling, points, store,
                         array);
}

}  // namespace winograd
}  // namespace ck
