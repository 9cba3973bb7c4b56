// How images and filters are cut into square tiles, and the transforms that take those to points and back. At a point,
// convolution is a plain product.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "geometry.cuh"
#include "launch.cuh"

namespace ck {

// Tile t covers `extent` elements from t * step - pad on, of which those outside 0..size count as zero.
struct TiledAxis {
    int64_t size, tiles, pad;
    int step, extent;
    int taps;  // Of the convolution's filter.

    // Bit i is set if element i of a tile that begins at `start` lies inside the array.
    __device__ unsigned inside_mask(int64_t start) const {
        const auto bits_below = [&](int64_t end) {
            return static_cast<unsigned>((uint64_t{1} << min(max(end, int64_t{0}), int64_t{extent})) - 1);
        };
        return bits_below(size - start) & ~bits_below(-start);
    }
};

// Where a tile lies in the array.
struct Placement {
    int64_t corner;
    unsigned row_mask, column_mask;

    // Bit i is set if row i of this column lies inside the array.
    __device__ unsigned rows_of(unsigned column) const { return column_mask >> column & 1 ? row_mask : 0; }
};

enum class Content { kInputs, kOutputs, kTaps, kFlippedTaps };

// An NCHW array cut into tiles. At the points, it is a channels x (batch * tiles) matrix for each point.
struct Tiling {
    Content content;
    int64_t batch, channels;
    TiledAxis rows, columns;

    __host__ __device__ int64_t tiles_per_channel() const { return batch * rows.tiles * columns.tiles; }
    __host__ __device__ int64_t tile_count() const { return channels * tiles_per_channel(); }

    // A tile past the last one has no element.
    __device__ Placement place(int64_t tile) const {
        const Position position = position_of(tile, rows.tiles, columns.tiles);
        const int64_t plane = position.plane % batch * channels + position.plane / batch;
        const int64_t top = position.row * rows.step - rows.pad, left = position.column * columns.step - columns.pad;
        return {(plane * rows.size + top) * columns.size + left, tile < tile_count() ? rows.inside_mask(top) : 0,
                columns.inside_mask(left)};
    }
};

// How a block shares out its tiles. A thread has two jobs: a column of one tile in the array, and a row of another at
// the points.
template <int kSide>
struct TileJobs {
    static constexpr int kBlockTiles = kBlockThreads / kSide;

    unsigned array_tile = threadIdx.x / kSide, column = threadIdx.x % kSide;
    unsigned points_tile = threadIdx.x % kBlockTiles, row = threadIdx.x / kBlockTiles;
    int64_t tile_index = int64_t{blockIdx.x} * kBlockTiles + points_tile;

    // One thread for each tile does the divisions.
    __device__ static void place(const Tiling& tiling, Placement* placements) {
        if (threadIdx.x < kBlockTiles)
            placements[threadIdx.x] = tiling.place(int64_t{blockIdx.x} * kBlockTiles + threadIdx.x);
    }
};

enum class Store { kOverwrite, kAdd };

struct Transform {
    int side;  // Of a tile.
    int points;
    bool is_complex;
    cudaError_t (*to_points)(const Tiling& tiling, const float* array, float* points, cudaStream_t stream);
    // For outputs and taps, whose tiles do not overlap.
    cudaError_t (*from_points)(const Tiling& tiling, const float* points, Store store, float* array,
                               cudaStream_t stream);

    int floats_per_tile() const { return points * (is_complex ? 2 : 1); }
};

Transform winograd_transform();
Transform fourier_transform();

}  // namespace ck
