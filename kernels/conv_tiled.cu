// Convolution at stride 1 as one matrix product over channels for each point of a transform. Winograd's multiplies up
// to 5 times less than im2col for 3 x 3 filters, and 6 times less for 5 x 5. Fourier's has larger tiles, and multiplies
// 9 times less for 5 x 5 where an image fills them.
#include "conv.cuh"
#include "gemm.h"
#include "launch.cuh"
#include "scratch.h"
#include "status.h"
#include "tiling.cuh"

namespace ck {
namespace tiled {
namespace {

constexpr int64_t kFewestTaps = 3, kMostTaps = 5;
// The transforms cost as much for few channels or filters as for many, while the products save less.
constexpr int64_t kFewestChannels = 16;
// Taking the filters to the points takes about as long as multiplying by this many tiles.
constexpr double kFiltersInTiles = 32;

bool suits_axis(const Axis& axis) { return axis.stride == 1 && axis.window >= kFewestTaps && axis.window <= kMostTaps; }

TiledAxis tile_axis(const Axis& axis, Content content, int side) {
    const int taps = static_cast<int>(axis.window), step = side + 1 - taps;
    const int64_t tiles = divide_up(axis.outputs, step);
    if (content == Content::kInputs) return {axis.inputs, tiles, axis.pad, step, side, taps};
    if (content == Content::kOutputs) return {axis.outputs, tiles, 0, step, step, taps};
    return {axis.window, 1, 0, side, taps, taps};
}

// Filters have one tile for each pair of filter and channel. At each point they form a matrix with a row for each
// filter.
Tiling tiling_of(const Geometry& geometry, Content content, const Transform& transform) {
    const bool is_image = content == Content::kInputs || content == Content::kOutputs;
    const int64_t channels = content == Content::kInputs ? geometry.channels : geometry.output_channels;
    return {content, is_image ? geometry.batch : 1, is_image ? channels : channels * geometry.channels,
            tile_axis(geometry.rows, content, transform.side), tile_axis(geometry.columns, content, transform.side)};
}

// The same with a row for each channel, the layout in which cuBLAS multiplies by it fastest.
Tiling transposed_filter_tiling(const Geometry& geometry, Content taps, const Transform& transform) {
    Tiling tiling = tiling_of(geometry, taps, transform);
    // In a reversed convolution, filters and channels have traded places already.
    if (taps == Content::kTaps) {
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

// In the pass that has the most.
double tiles_per_plane(const Geometry& geometry, const Transform& transform) {
    const auto tiles = [&](const Geometry& pass) {
        const Tiling outputs = tiling_of(pass, Content::kOutputs, transform);
        return outputs.rows.tiles * outputs.columns.tiles;
    };
    return max(tiles(geometry), tiles(reversed(geometry)));
}

// In real multiplications for one pair of filter and channel.
double cost_of(const Geometry& geometry, const Transform& transform) {
    return (geometry.batch * tiles_per_plane(geometry, transform) + kFiltersInTiles) * transform.points *
           (transform.is_complex ? 4 : 1);
}

cudaError_t to_points(const Transform& transform, const Tiling& tiling, const float* array, Scratch& points,
                      cudaStream_t stream) {
    CK_TRY(points.allocate(transform.floats_per_tile() * tiling.tile_count()));
    return transform.to_points(tiling, array, points.data(), stream);
}

cudaError_t convolve(const Transform& transform, const Geometry& geometry, const float* x, const float* w, Content taps,
                     float* y, cudaStream_t stream) {
    const Tiling outputs = tiling_of(geometry, Content::kOutputs, transform);
    Scratch x_points(stream), w_points(stream), y_points(stream);
    CK_TRY(to_points(transform, tiling_of(geometry, Content::kInputs, transform), x, x_points, stream));
    CK_TRY(to_points(transform, transposed_filter_tiling(geometry, taps, transform), w, w_points, stream));
    CK_TRY(y_points.allocate(transform.floats_per_tile() * outputs.tile_count()));
    Product product = {transform.points, geometry.output_channels, outputs.tiles_per_channel(), geometry.channels};
    product.is_complex = transform.is_complex;
    CK_TRY(gemm(product, Factor{w_points.data()}.transposed(), {x_points.data()}, y_points.data(), stream));
    return transform.from_points(outputs, y_points.data(), Store::kOverwrite, y, stream);
}

template <Transform (&kTransform)()>
struct Passes {
    static double scratch_per_image(const Geometry& geometry) {
        return kTransform().floats_per_tile() * tiles_per_plane(geometry, kTransform()) *
               (geometry.channels + geometry.output_channels);
    }

    static cudaError_t forward(const Geometry& geometry, const float* x, const float* w, float* y,
                               cudaStream_t stream) {
        return convolve(kTransform(), geometry, x, w, Content::kTaps, y, stream);
    }

    static cudaError_t input_gradient(const Geometry& geometry, const float* dy, const float* w, float* dx,
                                      cudaStream_t stream) {
        return convolve(kTransform(), reversed(geometry), dy, w, Content::kFlippedTaps, dx, stream);
    }

    static cudaError_t add_filter_gradient(const Geometry& geometry, const float* x, const float* dy, float* dw,
                                           cudaStream_t stream) {
        const Transform transform = kTransform();
        const Tiling outputs = tiling_of(geometry, Content::kOutputs, transform);
        const Tiling filters = tiling_of(geometry, Content::kTaps, transform);
        Scratch x_points(stream), dy_points(stream), dw_points(stream);
        CK_TRY(to_points(transform, tiling_of(geometry, Content::kInputs, transform), x, x_points, stream));
        CK_TRY(to_points(transform, outputs, dy, dy_points, stream));
        CK_TRY(dw_points.allocate(transform.floats_per_tile() * filters.tile_count()));
        Product product = {transform.points, geometry.output_channels, geometry.channels, outputs.tiles_per_channel()};
        product.is_complex = transform.is_complex;
        CK_TRY(gemm(product, {dy_points.data()}, Factor{x_points.data()}.transposed(), dw_points.data(), stream));
        return transform.from_points(filters, dw_points.data(), Store::kAdd, dw, stream);
    }

    static ConvAlgorithm algorithm() { return {scratch_per_image, forward, input_gradient, add_filter_gradient}; }
};

}  // namespace
}  // namespace tiled

bool suits_transforms(const Geometry& geometry) {
    return tiled::suits_axis(geometry.rows) && tiled::suits_axis(geometry.columns) &&
           min(geometry.channels, geometry.output_channels) >= tiled::kFewestChannels;
}

ConvAlgorithm tiled_algorithm(const Geometry& geometry) {
    return tiled::cost_of(geometry, fourier_transform()) < tiled::cost_of(geometry, winograd_transform())
               ? tiled::Passes<fourier_transform>::algorithm()
               : tiled::Passes<winograd_transform>::algorithm();
}

}  // namespace ck
