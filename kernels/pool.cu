// Max and average pooling. The backward passes gather, with a thread for each input, and so need no atomics.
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
