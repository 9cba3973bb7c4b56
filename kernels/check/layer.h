// A convolution or pooling layer and the sizes of its arrays, worked out independently of the library.
#pragma once

#include "../cudac_kernels.h"

namespace check {

struct Layer {
    const char* name;
    ck_shape shape;
    ck_window window;
    // 0 for pooling.
    int64_t filters = 0;

    ck_shape output() const {
        return {shape.batch, filters > 0 ? filters : shape.channels,
                (shape.height + 2 * window.pad_y - window.height) / window.stride_y + 1,
                (shape.width + 2 * window.pad_x - window.width) / window.stride_x + 1};
    }
    static int64_t count(ck_shape of) { return of.batch * of.channels * of.height * of.width; }
    int64_t x_count() const { return count(shape); }
    int64_t y_count() const { return count(output()); }
    int64_t w_count() const { return count({filters, shape.channels, window.height, window.width}); }

    Layer with_batch(int64_t batch) const {
        Layer layer = *this;
        layer.shape.batch = batch;
        return layer;
    }
};

constexpr Layer kAlexNetLayers[] = {
    {"AlexNet conv1", {128, 3, 227, 227}, {11, 11, 4, 4, 0, 0}, 96},
    {"AlexNet conv2", {128, 96, 27, 27}, {5, 5, 1, 1, 2, 2}, 256},
    {"AlexNet conv3", {128, 256, 13, 13}, {3, 3, 1, 1, 1, 1}, 384},
};

}  // namespace check
