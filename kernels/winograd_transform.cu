// A thread holds one tile in registers. The bases are kernel arguments, so that two kernels serve every array and
// filter size; the multiplications by zero that this costs hide behind the memory traffic.
#include "winograd_transform.cuh"

#include "geometry.cuh"
#include "launch.cuh"
#include "status.h"

namespace ck {
namespace winograd {
namespace {

using Tile = float[kTile][kTile];

// result = (basis * tile) transposed, so that a second call transforms the other axis and restores the order.
__device__ __forceinline__ void transform_axis(const Basis& basis, const Tile& tile, Tile& result) {
#pragma unroll
    for (int i = 0; i < kPoints; ++i) {
        const int column = i / kTile, point = i % kTile;
        float sum = 0.0f;
#pragma unroll
        for (int row = 0; row < kTile; ++row) sum += basis.at[point][row] * tile[row][column];
        result[column][point] = sum;
    }
}

__device__ __forceinline__ void transform(const Tiling& tiling, Tile& tile) {
    Tile half_done;
    transform_axis(tiling.rows.basis, tile, half_done);
    transform_axis(tiling.columns.basis, half_done, tile);
}

// The part of a tile that lies inside the array, along one axis.
struct TileSpan {
    int64_t start;
    int begin, end;

    __device__ TileSpan(const TiledAxis& axis, int64_t tile)
        : start(tile * axis.step - axis.pad), begin(clamp(-start, axis)), end(clamp(axis.size - start, axis)) {}

    __device__ static int clamp(int64_t offset, const TiledAxis& axis) {
        return static_cast<int>(min(max(offset, int64_t{0}), int64_t{axis.extent}));
    }
    __device__ bool contains(int offset) const { return offset >= begin && offset < end; }
};

// Calls visit(value, index in the array) for each element of a tile that lies inside the array.
template <typename Visit>
__device__ __forceinline__ void for_each_element(const Tiling& tiling, int64_t tile_index, Tile& tile, Visit visit) {
    const Position position = position_of(tile_index, tiling.rows.tiles, tiling.columns.tiles);
    const int64_t plane = position.plane % tiling.batch * tiling.channels + position.plane / tiling.batch;
    const TileSpan rows(tiling.rows, position.row), columns(tiling.columns, position.column);
    const int64_t corner = (plane * tiling.rows.size + rows.start) * tiling.columns.size + columns.start;
#pragma unroll
    for (int i = 0; i < kPoints; ++i) {
        const int row = i / kTile, column = i % kTile;
        if (rows.contains(row) && columns.contains(column)) {
            visit(tile[row][column], corner + row * tiling.columns.size + column);
        }
    }
}

__global__ void __launch_bounds__(kBlockThreads, 2)
    to_points_kernel(int64_t count, Tiling tiling, const float* __restrict__ array, float* __restrict__ points) {
    const int64_t i = thread_index();
    if (i >= count) return;
    Tile tile = {};
    for_each_element(tiling, i, tile, [&](float& value, int64_t index) { value = array[index]; });
    transform(tiling, tile);
#pragma unroll
    for (int point = 0; point < kPoints; ++point) points[point * count + i] = tile[point / kTile][point % kTile];
}

__global__ void __launch_bounds__(kBlockThreads, 2)
    from_points_kernel(int64_t count, Tiling tiling, const float* __restrict__ points, Store store,
                       float* __restrict__ array) {
    const int64_t i = thread_index();
    if (i >= count) return;
    Tile tile;
#pragma unroll
    for (int point = 0; point < kPoints; ++point) tile[point / kTile][point % kTile] = points[point * count + i];
    transform(tiling, tile);
    for_each_element(tiling, i, tile, [&](float value, int64_t index) {
        array[index] = store == Store::kAdd ? array[index] + value : value;
    });
}

}  // namespace

cudaError_t to_points(const Tiling& tiling, const float* array, Scratch& points, cudaStream_t stream) {
    CK_TRY(points.allocate(kPoints * tiling.tile_count()));
    return launch_threads(to_points_kernel, tiling.tile_count(), stream, tiling, array, points.data());
}

cudaError_t from_points(Tiling tiling, const float* points, Store store, float* array, cudaStream_t stream) {
    tiling.rows.basis = transposed(tiling.rows.basis);
    tiling.columns.basis = transposed(tiling.columns.basis);
    return launch_threads(from_points_kernel, tiling.tile_count(), stream, tiling, points, store, array);
}

}  // namespace winograd
}  // namespace ck
