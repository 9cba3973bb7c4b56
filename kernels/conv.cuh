// The algorithms behind the three convolution passes.
#pragma once

#include "geometry.cuh"

namespace ck {

// An algorithm works on a non-empty part of the batch, small enough for its scratch memory. The passes take their
// arrays in the order of the C interface.
struct ConvAlgorithm {
    using Pass = cudaError_t (*)(const Geometry&, const float*, const float*, float*, cudaStream_t);

    // In floats; a double, because it can be out of any integer's range.
    double (*scratch_per_image)(const Geometry&);
    Pass forward;
    Pass input_gradient;
    // Adds to dw, which lets the parts of a batch accumulate.
    Pass add_filter_gradient;
};

// Takes any geometry.
ConvAlgorithm im2col_algorithm();

bool suits_transforms(const Geometry& geometry);
// Winograd's or Fourier's, whichever is cheaper.
ConvAlgorithm tiled_algorithm(const Geometry& geometry);

// The number of weights in one filter, and in all of them.
inline int64_t filter_size(const Geometry& geometry) { return geometry.channels * geometry.window_area(); }
inline int64_t weight_count(const Geometry& geometry) { return geometry.output_channels * filter_size(geometry); }

}  // namespace ck
