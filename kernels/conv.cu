// Convolution: checks the arguments, picks the algorithm and splits the batch to bound the scratch memory.
#include "arguments.h"
#include "conv.cuh"
#include "launch.cuh"
#include "status.h"

namespace ck {
namespace {

// 1 GiB. A single image may need more.
constexpr double kConvScratchFloats = 1 << 28;

bool make_conv_geometry(ck_shape shape, ck_window window, int64_t filters, Geometry& geometry) {
    return make_geometry(shape, window, filters, geometry) &&
           valid_sizes({filters, shape.channels, window.height, window.width});
}

// Calls run(algorithm, part, first_image) for parts of the batch of about equal size.
template <typename Run>
cudaError_t for_each_part(const Geometry& geometry, Run run) {
    if (geometry.batch == 0) return cudaSuccess;
    const ConvAlgorithm algorithm = suits_transforms(geometry) ? tiled_algorithm(geometry) : im2col_algorithm();
    const double scratch_per_image = algorithm.scratch_per_image(geometry);
    if (scratch_per_image > CK_MAX_ELEMENTS) return cudaErrorMemoryAllocation;

    const int64_t most_images = max(static_cast<int64_t>(kConvScratchFloats / scratch_per_image), int64_t{1});
    const int64_t images = divide_up(geometry.batch, divide_up(geometry.batch, most_images));
    Geometry part = geometry;
    for (int64_t first = 0; first < geometry.batch; first += images) {
        part.batch = min(images, geometry.batch - first);
        CK_TRY(run(algorithm, part, first));
    }
    return cudaSuccess;
}

}  // namespace
}  // namespace ck

cudaError_t ck_conv2d_forward(ck_shape shape, ck_window window, int64_t filters, const float* x, const float* w,
                              float* y, cudaStream_t stream) {
    ck::Geometry all;
    if (!ck::make_conv_geometry(shape, window, filters, all) ||
        !ck::valid_arrays({{x, all.input_count()}, {w, weight_count(all)}}, {y, all.output_count()})) {
        return cudaErrorInvalidValue;
    }
    return ck::for_each_part(all, [&](const ck::ConvAlgorithm& algorithm, const ck::Geometry& part, int64_t first) {
        return algorithm.forward(part, x + first * all.input_image(), w, y + first * all.output_image(), stream);
    });
}

cudaError_t ck_conv2d_input_gradient(ck_shape shape, ck_window window, int64_t filters, const float* dy, const float* w,
                                     float* dx, cudaStream_t stream) {
    ck::Geometry all;
    if (!ck::make_conv_geometry(shape, window, filters, all) ||
        !ck::valid_arrays({{dy, all.output_count()}, {w, weight_count(all)}}, {dx, all.input_count()})) {
        return cudaErrorInvalidValue;
    }
    return ck::for_each_part(all, [&](const ck::ConvAlgorithm& algorithm, const ck::Geometry& part, int64_t first) {
        return algorithm.input_gradient(part, dy + first * all.output_image(), w, dx + first * all.input_image(),
                                        stream);
    });
}

cudaError_t ck_conv2d_filter_gradient(ck_shape shape, ck_window window, int64_t filters, const float* x,
                                      const float* dy, float* dw, cudaStream_t stream) {
    ck::Geometry all;
    if (!ck::make_conv_geometry(shape, window, filters, all) ||
        !ck::valid_arrays({{x, all.input_count()}, {dy, all.output_count()}}, {dw, weight_count(all)})) {
        return cudaErrorInvalidValue;
    }
    CK_TRY(cudaMemsetAsync(dw, 0, weight_count(all) * sizeof(float), stream));
    return ck::for_each_part(all, [&](const ck::ConvAlgorithm& algorithm, const ck::Geometry& part, int64_t first) {
        return algorithm.add_filter_gradient(part, x + first * all.input_image(), dy + first * all.output_image(), dw,
                                             stream);
    });
}
