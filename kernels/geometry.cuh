// How a window slides over a batch of images: the index arithmetic of convolution and pooling.
#pragma once

#include <cuda_runtime.h>

#include "cudac_kernels.h"

namespace ck {

struct Range {
    int64_t begin, end;

    __device__ int64_t size() const { return end - begin; }
};

// The vertical or horizontal direction.
struct Axis {
    int64_t inputs, outputs, window, stride, pad;

    // Where an output's window starts; negative in the padding.
    __device__ int64_t start(int64_t output) const { return output * stride - pad; }

    __device__ bool contains(int64_t input) const { return input >= 0 && input < inputs; }

    // The inputs under an output's window, without the padding.
    __device__ Range inputs_of(int64_t output) const {
        return {max(start(output), int64_t{0}), min(start(output) + window, inputs)};
    }

    // The outputs whose windows cover an input.
    __device__ Range outputs_of(int64_t input) const {
        const int64_t padded = input + pad;
        return {padded < window ? 0 : (padded - window) / stride + 1, min(padded / stride + 1, outputs)};
    }
};

// An element of a stack of planes, such as the channels of all the images of a batch.
struct Position {
    int64_t plane, row, column;
};

__device__ inline Position position_of(int64_t index, int64_t height, int64_t width) {
    const int64_t line = index / width;
    return {line / height, line % height, index % width};
}

struct Geometry {
    int64_t batch, channels, output_channels;
    Axis rows, columns;

    __host__ __device__ int64_t input_plane() const { return rows.inputs * columns.inputs; }
    __host__ __device__ int64_t output_plane() const { return rows.outputs * columns.outputs; }
    __host__ __device__ int64_t window_area() const { return rows.window * columns.window; }
    int64_t input_image() const { return channels * input_plane(); }
    int64_t output_image() const { return output_channels * output_plane(); }
    int64_t input_count() const { return batch * input_image(); }
    int64_t output_count() const { return batch * output_image(); }

    __device__ Position input_position(int64_t index) const { return position_of(index, rows.inputs, columns.inputs); }
    __device__ Position output_position(int64_t index) const {
        return position_of(index, rows.outputs, columns.outputs);
    }
};

// Returns false if the arguments are not valid.
bool make_geometry(ck_shape shape, ck_window window, int64_t output_channels, Geometry& geometry);

}  // namespace ck
