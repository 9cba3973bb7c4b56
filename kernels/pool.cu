// Max and average pooling. The backward passes gather for each input, in one order, and so need no atomics.
#include "arguments.h"
#include "geometry.cuh"
#include "launch.cuh"

namespace ck {
namespace {

// The inputs that one output pools.
struct PoolWindow {
    Range rows, columns;
    int64_t plane_start, width;

    __device__ PoolWindow(const Geometry& geometry, Position output)
        : rows(geometry.rows.inputs_of(output.row)),
          columns(geometry.columns.inputs_of(output.column)),
          plane_start(output.plane * geometry.input_plane()),
          width(geometry.columns.inputs) {}

    __device__ int64_t index(int64_t row, int64_t column) const { return plane_start + row * width + column; }
    __device__ float area() const { return static_cast<float>(rows.size() * columns.size()); }

    template <typename Visit>
    __device__ void for_each_index(Visit visit) const {
        for (int64_t row = rows.begin; row < rows.end; ++row) {
            // Windows are small, so unrolling would only cost compile time.
#pragma unroll 1
            for (int64_t column = columns.begin; column < columns.end; ++column) visit(index(row, column));
        }
    }
};

struct MaxPool {
    static constexpr bool kGradientReadsInput = true;
    const float* x;

    __device__ int64_t winner(const PoolWindow& window) const {
        int64_t best = window.index(window.rows.begin, window.columns.begin);
        float largest = x[best];
        window.for_each_index([&](int64_t i) {
            if (x[i] > largest || (isnan(x[i]) && !isnan(largest))) {
                best = i;
                largest = x[i];
            }
        });
        return best;
    }
    __device__ float value(const PoolWindow& window) const { return x[winner(window)]; }
    __device__ float gradient(const PoolWindow& window, int64_t input, float dy) const {
        return winner(window) == input ? dy : 0.0f;
    }
};

struct AveragePool {
    static constexpr bool kGradientReadsInput = false;
    const float* x;

    __device__ float value(const PoolWindow& window) const {
        float sum = 0.0f;
        window.for_each_index([&](int64_t i) { sum += x[i]; });
        return sum / window.area();
    }
    __device__ float gradient(const PoolWindow& window, int64_t, float dy) const { return dy / window.area(); }
};

template <typename Pool>
__global__ void pool_forward_kernel(int64_t count, Geometry geometry, Pool pool, float* y) {
    const int64_t i = thread_index();
    if (i < count) y[i] = pool.value(PoolWindow(geometry, geometry.output_position(i)));
}

template <typename Pool>
__global__ void pool_backward_kernel(int64_t count, Geometry geometry, Pool pool, const float* dy, float* dx) {
    const int64_t i = thread_index();
    if (i >= count) return;
    const Position input = geometry.input_position(i);
    const Range rows = geometry.rows.outputs_of(input.row);
    const Range columns = geometry.columns.outputs_of(input.column);
    dy += input.plane * geometry.output_plane();
    float sum = 0.0f;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
#pragma unroll 1
        for (int64_t column = columns.begin; column < columns.end; ++column) {
            const PoolWindow window(geometry, {input.plane, row, column});
            sum += pool.gradient(window, i, dy[row * geometry.columns.outputs + column]);
        }
    }
    dx[i] = sum;
}

// The faster backward pass: a block takes a tile of one plane's inputs. It first works out, once for each output whose
// window meets the tile, what that output hands back and to whom. Places are 32-bit offsets from the tile's corner.
constexpr int kPoolTile = 64;
constexpr int kMostTileOutputs = 68;

// One axis of a tile.
struct TileAxis {
    struct Span {
        int begin, end;
    };
    int64_t first_input, first_output;
    int inputs, outputs;
    Span outputs_of[kPoolTile], inputs_of[kMostTileOutputs];

    __device__ void fill(const Axis& axis, int64_t start, int thread) {
        const int count = static_cast<int>(min(axis.inputs - start, int64_t{kPoolTile}));
        const int64_t first = axis.outputs_of(start).begin;
        const int covering = static_cast<int>(max(axis.outputs_of(start + count - 1).end - first, int64_t{0}));
        const auto relative = [](Range range, int64_t origin) {
            return Span{static_cast<int>(range.begin - origin), static_cast<int>(range.end - origin)};
        };
        if (thread < count) outputs_of[thread] = relative(axis.outputs_of(start + thread), first);
        if (thread < covering) inputs_of[thread] = relative(axis.inputs_of(first + thread), start);
        if (thread == 0) first_input = start, first_output = first, inputs = count, outputs = covering;
    }
};

bool suits_tiles(const Geometry& geometry) {
    constexpr int64_t kFewestInputs = 128, kLargestWindow = 1 << 10, kLongestRow = 1 << 20;
    const auto fits = [](const Axis& axis) {
        return axis.window <= kLargestWindow &&
               min(axis.outputs, (kPoolTile + axis.window - 2) / axis.stride + 1) <= kMostTileOutputs;
    };
    return fits(geometry.rows) && fits(geometry.columns) && geometry.input_plane() >= kFewestInputs &&
           geometry.columns.inputs <= kLongestRow && geometry.input_count() / kFewestInputs < INT32_MAX / 4;
}

template <typename Pool>
__global__ void pool_backward_tile_kernel(Geometry geometry, unsigned tiles_down, unsigned tiles_across, Pool pool,
                                          const float* __restrict__ dy, float* __restrict__ dx) {
    constexpr bool kHasWinner = Pool::kGradientReadsInput;
    constexpr int kHalf = kBlockThreads / 2;
    __shared__ TileAxis axes[2];
    __shared__ float shares[kMostTileOutputs * kMostTileOutputs];
    __shared__ int winners[kHasWinner ? kMostTileOutputs * kMostTileOutputs : 1];
    const unsigned line = blockIdx.x / tiles_across;
    const int64_t plane = line / tiles_down;
    if (threadIdx.x < kHalf)
        axes[0].fill(geometry.rows, int64_t{line % tiles_down} * kPoolTile, threadIdx.x);
    else
        axes[1].fill(geometry.columns, int64_t{blockIdx.x % tiles_across} * kPoolTile, threadIdx.x - kHalf);
    __syncthreads();

    const TileAxis &rows = axes[0], &columns = axes[1];
    const int width = static_cast<int>(geometry.columns.inputs), across = columns.outputs;
    const int64_t corner = plane * geometry.input_plane() + rows.first_input * width + columns.first_input;
    dy += plane * geometry.output_plane() + rows.first_output * geometry.columns.outputs + columns.first_output;
    for (int output = threadIdx.x; output < rows.outputs * across; output += kBlockThreads) {
        const TileAxis::Span down = rows.inputs_of[output / across], along = columns.inputs_of[output % across];
        const float gradient = dy[output / across * geometry.columns.outputs + output % across];
        shares[output] = kHasWinner ? gradient : gradient / ((down.end - down.begin) * (along.end - along.begin));
        if (!kHasWinner) continue;
        int best = down.begin * width + along.begin;
        float largest = -INFINITY;
        for (int row = down.begin; row < down.end; ++row) {
#pragma unroll 3
            for (int place = row * width + along.begin; place < row * width + along.end; ++place) {
                const float value = pool.x[corner + place];
                if (value > largest || (isnan(value) && !isnan(largest))) best = place, largest = value;
            }
        }
        winners[output] = best;
    }
    __syncthreads();

    const int column = threadIdx.x % kPoolTile;
    if (column >= columns.inputs) return;
    const TileAxis::Span along = columns.outputs_of[column];
    for (int row = threadIdx.x / kPoolTile; row < rows.inputs; row += kBlockThreads / kPoolTile) {
        const TileAxis::Span down = rows.outputs_of[row];
        const int place = row * width + column;
        float sum = 0.0f;
#pragma unroll 1
        for (int start = down.begin * across; start < down.end * across; start += across) {
#pragma unroll 1
            for (int output = start + along.begin; output < start + along.end; ++output)
                sum += !kHasWinner || winners[output] == place ? shares[output] : 0.0f;
        }
        dx[corner + place] = sum;
    }
}

bool make_pool_geometry(ck_shape shape, ck_window window, Geometry& geometry) {
    // More padding would leave windows with nothing to pool.
    return window.pad_y < window.height && window.pad_x < window.width &&
           make_geometry(shape, window, shape.channels, geometry);
}

template <typename Pool>
cudaError_t pool_forward(ck_shape shape, ck_window window, Pool pool, float* y, cudaStream_t stream) {
    Geometry geometry;
    if (!make_pool_geometry(shape, window, geometry) ||
        !valid_arrays({{pool.x, geometry.input_count()}}, {y, geometry.output_count()})) {
        return cudaErrorInvalidValue;
    }
    return launch_threads(pool_forward_kernel<Pool>, geometry.output_count(), stream, geometry, pool, y);
}

template <typename Pool>
cudaError_t pool_backward(ck_shape shape, ck_window window, Pool pool, const float* dy, float* dx,
                          cudaStream_t stream) {
    Geometry geometry;
    if (!make_pool_geometry(shape, window, geometry)) return cudaErrorInvalidValue;
    const Array x = {pool.x, Pool::kGradientReadsInput ? geometry.input_count() : 0};
    if (!valid_arrays({x, {dy, geometry.output_count()}}, {dx, geometry.input_count()})) return cudaErrorInvalidValue;
    if (suits_tiles(geometry)) {
        const auto down = static_cast<unsigned>(divide_up(geometry.rows.inputs, kPoolTile));
        const auto across = static_cast<unsigned>(divide_up(geometry.columns.inputs, kPoolTile));
        return launch_blocks(pool_backward_tile_kernel<Pool>, geometry.batch * geometry.channels * down * across,
                             stream, geometry, down, across, pool, dy, dx);
    }
    return launch_threads(pool_backward_kernel<Pool>, geometry.input_count(), stream, geometry, pool, dy, dx);
}

}  // namespace
}  // namespace ck

cudaError_t ck_max_pool_forward(ck_shape shape, ck_window window, const float* x, float* y, cudaStream_t stream) {
    return ck::pool_forward(shape, window, ck::MaxPool{x}, y, stream);
}

cudaError_t ck_max_pool_backward(ck_shape shape, ck_window window, const float* x, const float* dy, float* dx,
                                 cudaStream_t stream) {
    return ck::pool_backward(shape, window, ck::MaxPool{x}, dy, dx, stream);
}

cudaError_t ck_average_pool_forward(ck_shape shape, ck_window window, const float* x, float* y, cudaStream_t stream) {
    return ck::pool_forward(shape, window, ck::AveragePool{x}, y, stream);
}

cudaError_t ck_average_pool_backward(ck_shape shape, ck_window window, const float* dy, float* dx,
                                     cudaStream_t stream) {
    return ck::pool_backward(shape, window, ck::AveragePool{nullptr}, dy, dx, stream);
}
