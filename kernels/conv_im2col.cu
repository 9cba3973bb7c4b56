// Convolution as one matrix product per image, with a patch matrix that has a row for each weight of a filter and a
// column for each output position.
#include "conv.cuh"
#include "gemm.h"
#include "launch.cuh"
#include "scratch.h"
#include "status.h"

namespace ck {
namespace im2col {
namespace {

// A thread copies one channel of one window.
__global__ void unfold_kernel(int64_t count, Geometry geometry, const float* __restrict__ x,
                              float* __restrict__ patches) {
    const int64_t i = thread_index();
    if (i >= count) return;
    const Position output = geometry.output_position(i);
    const Axis rows = geometry.rows, columns = geometry.columns;
    const int64_t top = rows.start(output.row), left = columns.start(output.column);
    x += output.plane * geometry.input_plane();
    patches +=
        output.plane * geometry.window_area() * geometry.output_plane() + output.row * columns.outputs + output.column;
    for (int64_t row = top; row < top + rows.window; ++row) {
        for (int64_t column = left; column < left + columns.window; ++column) {
            *patches = rows.contains(row) && columns.contains(column) ? x[row * columns.inputs + column] : 0.0f;
            patches += geometry.output_plane();
        }
    }
}

// The transpose of unfolding: a thread adds up the copies of one input.
__global__ void fold_kernel(int64_t count, Geometry geometry, const float* __restrict__ patches,
                            float* __restrict__ dx) {
    const int64_t i = thread_index();
    if (i >= count) return;
    const Position input = geometry.input_position(i);
    const Axis rows = geometry.rows, columns = geometry.columns;
    const Range output_rows = rows.outputs_of(input.row), output_columns = columns.outputs_of(input.column);
    patches += input.plane * geometry.window_area() * geometry.output_plane();
    float sum = 0.0f;
    for (int64_t row = output_rows.begin; row < output_rows.end; ++row) {
        for (int64_t column = output_columns.begin; column < output_columns.end; ++column) {
            const int64_t weight =
                (input.row - rows.start(row)) * columns.window + input.column - columns.start(column);
            sum += patches[weight * geometry.output_plane() + row * columns.outputs + column];
        }
    }
    dx[i] = sum;
}

__global__ void add_images_kernel(int64_t count, int64_t images, const float* __restrict__ dw_per_image,
                                  float* __restrict__ dw) {
    const int64_t i = thread_index();
    if (i >= count) return;
    float sum = 0.0f;
    for (int64_t image = 0; image < images; ++image) sum += dw_per_image[image * count + i];
    dw[i] += sum;
}

double scratch_per_image(const Geometry& geometry) {
    return static_cast<double>(filter_size(geometry)) * (geometry.output_plane() + geometry.output_channels);
}

int64_t patch_count(const Geometry& geometry) {
    return geometry.batch * filter_size(geometry) * geometry.output_plane();
}

cudaError_t unfold(const Geometry& geometry, const float* x, Scratch& patches, cudaStream_t stream) {
    CK_TRY(patches.allocate(patch_count(geometry)));
    const int64_t windows = geometry.batch * geometry.channels * geometry.output_plane();
    return launch_threads(unfold_kernel, windows, stream, geometry, x, patches.data());
}

cudaError_t forward(const Geometry& geometry, const float* x, const float* w, float* y, cudaStream_t stream) {
    Scratch patches(stream);
    CK_TRY(unfold(geometry, x, patches, stream));
    const Product product = {geometry.batch, geometry.output_channels, geometry.output_plane(), filter_size(geometry)};
    return gemm(product, Factor{w}.shared(), {patches.data()}, y, stream);
}

cudaError_t input_gradient(const Geometry& geometry, const float* dy, const float* w, float* dx, cudaStream_t stream) {
    Scratch patches(stream);
    CK_TRY(patches.allocate(patch_count(geometry)));
    const Product product = {geometry.batch, filter_size(geometry), geometry.output_plane(), geometry.output_channels};
    CK_TRY(gemm(product, Factor{w}.shared().transposed(), {dy}, patches.data(), stream));
    return launch_threads(fold_kernel, geometry.input_count(), stream, geometry, patches.data(), dx);
}

cudaError_t add_filter_gradient(const Geometry& geometry, const float* x, const float* dy, float* dw,
                                cudaStream_t stream) {
    Scratch patches(stream), dw_per_image(stream);
    CK_TRY(unfold(geometry, x, patches, stream));
    CK_TRY(dw_per_image.allocate(geometry.batch * weight_count(geometry)));
    const Product product = {geometry.batch, geometry.output_channels, filter_size(geometry), geometry.output_plane()};
    CK_TRY(gemm(product, {dy}, Factor{patches.data()}.transposed(), dw_per_image.data(), stream));
    return launch_threads(add_images_kernel, weight_count(geometry), stream, geometry.batch, dw_per_image.data(), dw);
}

}  // namespace
}  // namespace im2col

ConvAlgorithm im2col_algorithm() {
    return {im2col::scratch_per_image, im2col::forward, im2col::input_gradient, im2col::add_filter_gradient};
}

}  // namespace ck
