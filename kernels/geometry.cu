#include "geometry.cuh"

#include "arguments.h"

namespace ck {
namespace {

bool make_axis(int64_t inputs, int64_t window, int64_t stride, int64_t pad, Axis& axis) {
    for (int64_t size : {inputs, window, stride}) {
        if (size < 1 || size > CK_MAX_ELEMENTS) return false;
    }
    if (!valid_sizes({pad}) || window > inputs + 2 * pad) return false;
    axis = {inputs, (inputs + 2 * pad - window) / stride + 1, window, stride, pad};
    return true;
}

}  // namespace

bool make_geometry(ck_shape shape, ck_window window, int64_t output_channels, Geometry& geometry) {
    geometry = {shape.batch, shape.channels, output_channels, {}, {}};
    return shape.channels > 0 && output_channels > 0 &&
           make_axis(shape.height, window.height, window.stride_y, window.pad_y, geometry.rows) &&
           make_axis(shape.width, window.width, window.stride_x, window.pad_x, geometry.columns) &&
           valid_sizes({shape.batch, shape.channels, shape.height, shape.width}) &&
           valid_sizes({shape.batch, output_channels, geometry.rows.outputs, geometry.columns.outputs});
}

}  // namespace ck

cudaError_t ck_output_size(ck_shape shape, ck_window window, int64_t* height, int64_t* width) {
    ck::Geometry geometry;
    if (!height || !width || !ck::make_geometry(shape, window, 1, geometry)) return cudaErrorInvalidValue;
    *height = geometry.rows.outputs;
    *width = geometry.columns.outputs;
    return cudaSuccess;
}
