// Convolution at stride 1 as 64 matrix products over channels, one for each Winograd point. It multiplies up to 5
// times less than im2col for 3 x 3 filters, and 6 times less for 5 x 5.
#include "conv.cuh"
#include "gemm.h"
#include "launch.cuh"
#include "status.h"
#include "winograd_transform.cuh"

namespace ck {
namespace winograd {
namespace {

constexpr int64_t kFewestTaps = 3, kMostTaps = 5;
// The transforms cost as much for few channels or filters as for many, while the products save less.
constexpr int64_t kFewestChannels = 16;

bool suits_axis(const Axis& axis) { return axis.stride == 1 && axis.window >= kFewestTaps && axis.window <= kMostTaps; }

int taps_of(const Axis& axis) { return static_cast<int>(axis.window); }

TiledAxis tile_outputs(const Axis& axis) {
    const int step = outputs_per_tile(taps_of(axis));
    return {axis.outputs, divide_up(axis.outputs, step), 0, step, step, output_basis(taps_of(axis))};
}

TiledAxis tile_inputs(const Axis& axis) {
    const int step = outputs_per_tile(taps_of(axis));
    return {axis.inputs, divide_up(axis.outputs, step), axis.pad, step, kTile, input_basis()};
}

TiledAxis tile_taps(const Axis& axis, Taps order) {
    return {axis.window, 1, 0, kTile, taps_of(axis), filter_basis(taps_of(axis), order)};
}

Tiling input_tiling(const Geometry& geometry) {
    return {geometry.batch, geometry.channels, tile_inputs(geometry.rows), tile_inputs(geometry.columns)};
}

Tiling output_tiling(const Geometry& geometry) {
    return {geometry.batch, geometry.output_channels, tile_outputs(geometry.rows), tile_outputs(geometry.columns)};
}

// One tile for each pair of filter and channel. At each point they form a matrix with a row for each filter.
Tiling filter_tiling(const Geometry& geometry, Taps order) {
    return {1, geometry.output_channels * geometry.channels, tile_taps(geometry.rows, order),
            tile_taps(geometry.columns, order)};
}

// The same with a row for each channel, the layout in which cuBLAS multiplies by it fastest.
Tiling transposed_filter_tiling(const Geometry& geometry, Taps order) {
    Tiling tiling = filter_tiling(geometry, order);
    // In a reversed convolution, filters and channels have traded places already.
    if (order == Taps::kInOrder) {
        tiling.batch = geometry.output_channels;
        tiling.channels = geometry.channels;
    }
    return tiling;
}

// The input gradient is itself a convolution, of dy with flipped filters. Its padding may be negative.
Axis reversed(const Axis& axis) { return {axis.outputs, axis.inputs, axis.window, 1, axis.window - 1 - axis.pad}; }

Geometry reversed(const Geometry& geometry) {
    return {geometry.batch, geometry.output_channels, geometry.channels, reversed(geometry.rows),
            reversed(geometry.columns)};
}

double scratch_per_image(const Geometry& geometry) {
    const auto tiles = [](const Geometry& pass) {
        return tile_outputs(pass.rows).tiles * tile_outputs(pass.columns).tiles;
    };
    const double most_tiles = max(tiles(geometry), tiles(reversed(geometry)));
    return kPoints * most_tiles * (geometry.channels + geometry.output_channels);
}

cudaError_t convolve(const Geometry& geometry, const float* x, const float* w, Taps order, float* y,
                     cudaStream_t stream) {
    const Tiling outputs = output_tiling(geometry);
    Scratch x_points(stream), w_points(stream), y_points(stream);
    CK_TRY(to_points(input_tiling(geometry), x, x_points, stream));
    CK_TRY(to_points(transposed_filter_tiling(geometry, order), w, w_points, stream));
    CK_TRY(y_points.allocate(kPoints * outputs.tile_count()));
    const Product product = {kPoints, geometry.output_channels, outputs.tiles_per_channel(), geometry.channels};
    CK_TRY(gemm(product, Factor{w_points.data()}.transposed(), {x_points.data()}, y_points.data(), stream));
    return from_points(outputs, y_points.data(), Store::kOverwrite, y, stream);
}

cudaError_t forward(const Geometry& geometry, const float* x, const float* w, float* y, cudaStream_t stream) {
    return convolve(geometry, x, w, Taps::kInOrder, y, stream);
}

cudaError_t input_gradient(const Geometry& geometry, const float* dy, const float* w, float* dx, cudaStream_t stream) {
    return convolve(reversed(geometry), dy, w, Taps::kFlipped, dx, stream);
}

cudaError_t add_filter_gradient(const Geometry& geometry, const float* x, const float* dy, float* dw,
                                cudaStream_t stream) {
    const Tiling outputs = output_tiling(geometry), filters = filter_tiling(geometry, Taps::kInOrder);
    Scratch x_points(stream), dy_points(stream), dw_points(stream);
    CK_TRY(to_points(input_tiling(geometry), x, x_points, stream));
    CK_TRY(to_points(outputs, dy, dy_points, stream));
    CK_TRY(dw_points.allocate(kPoints * filters.tile_count()));
    const Product product = {kPoints, geometry.output_channels, geometry.channels, outputs.tiles_per_channel()};
    CK_TRY(gemm(product, {dy_points.data()}, Factor{x_points.data()}.transposed(), dw_points.data(), stream));
    return from_points(filters, dw_points.data(), Store::kAdd, dw, stream);
}

}  // namespace
}  // namespace winograd

bool suits_winograd(const Geometry& geometry) {
    return winograd::suits_axis(geometry.rows) && winograd::suits_axis(geometry.columns) &&
           min(geometry.channels, geometry.output_channels) >= winograd::kFewestChannels;
}

ConvAlgorithm winograd_algorithm() {
    return {winograd::scratch_per_image, winograd::forward, winograd::input_gradient, winograd::add_filter_gradient};
}

}  // namespace ck
