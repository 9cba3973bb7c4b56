// Takes the tiles of images or filters to Winograd's 8 x 8 points and back.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "scratch.h"
#include "winograd_basis.h"

namespace ck {
namespace winograd {

constexpr int kPoints = kTile * kTile;

// Tile t covers `extent` elements from t * step - pad on, of which those outside 0..size count as zero.
struct TiledAxis {
    int64_t size, tiles, pad;
    int step, extent;
    Basis basis;
};

// An NCHW array cut into tiles. At the points, it is a channels x (batch * tiles) matrix for each point.
struct Tiling {
    int64_t batch, channels;
    TiledAxis rows, columns;

    int64_t tiles_per_channel() const { return batch * rows.tiles * columns.tiles; }
    int64_t tile_count() const { return channels * tiles_per_channel(); }
};

enum class Store { kOverwrite, kAdd };

// Allocates `points` and fills it.
cudaError_t to_points(const Tiling& tiling, const float* array, Scratch& points, cudaStream_t stream);

// The transpose of to_points, for tiles that do not overlap.
cudaError_t from_points(Tiling tiling, const float* points, Store store, float* array, cudaStream_t stream);

}  // namespace winograd
}  // namespace ck
