#include "reference.h"

#include <cmath>

namespace check {
namespace reference {
namespace {

// An element of a window that is not padding: its place in the image plane and in the window.
struct Tap {
    int64_t input, weight;
};
using WindowTaps = std::vector<Tap>;

// The window of each output of a plane.
std::vector<WindowTaps> windows_of(const Layer& layer) {
    const ck_shape output = layer.output();
    const ck_window window = layer.window;
    std::vector<WindowTaps> windows(output.height * output.width);
    for (int64_t i = 0; i < output.height * output.width; ++i) {
        for (int64_t weight = 0; weight < window.height * window.width; ++weight) {
            const int64_t row = i / output.width * window.stride_y - window.pad_y + weight / window.width;
            const int64_t column = i % output.width * window.stride_x - window.pad_x + weight % window.width;
            if (row >= 0 && row < layer.shape.height && column >= 0 && column < layer.shape.width) {
                windows[i].push_back({row * layer.shape.width + column, weight});
            }
        }
    }
    return windows;
}

// Calls visit(index in y, start of the input plane, taps) for each output.
template <typename Visit>
void for_each_pooled(const Layer& layer, Visit visit) {
    const std::vector<WindowTaps> windows = windows_of(layer);
    int64_t y = 0;
    for (int64_t plane = 0; plane < layer.x_count(); plane += layer.shape.height * layer.shape.width) {
        for (const WindowTaps& taps : windows) visit(y++, plane, taps);
    }
}

// Calls visit(index in x, index in w, index in y) for each multiplication of a convolution.
template <typename Visit>
void for_each_product(const Layer& layer, Visit visit) {
    const std::vector<WindowTaps> windows = windows_of(layer);
    const ck_shape shape = layer.shape;
    for (int64_t y_plane = 0; y_plane < shape.batch * layer.filters; ++y_plane) {
        const int64_t image = y_plane / layer.filters, filter = y_plane % layer.filters;
        for (int64_t channel = 0; channel < shape.channels; ++channel) {
            const int64_t x = (image * shape.channels + channel) * shape.height * shape.width;
            const int64_t w = (filter * shape.channels + channel) * layer.window.height * layer.window.width;
            int64_t y = y_plane * windows.size();
            for (const WindowTaps& taps : windows) {
                for (Tap tap : taps) visit(x + tap.input, w + tap.weight, y);
                ++y;
            }
        }
    }
}

int64_t index_of_max(const Doubles& x, int64_t plane, const WindowTaps& taps) {
    int64_t best = plane + taps.front().input;
    for (Tap tap : taps) {
        const int64_t i = plane + tap.input;
        if (std::isnan(x[i])) return i;
        if (x[i] > x[best]) best = i;
    }
    return best;
}

}  // namespace

Doubles conv_forward(const Layer& layer, const Doubles& x, const Doubles& w) {
    Doubles y(layer.y_count());
    for_each_product(layer, [&](int64_t xi, int64_t wi, int64_t yi) { y[yi] += x[xi] * w[wi]; });
    return y;
}

Doubles conv_input_gradient(const Layer& layer, const Doubles& dy, const Doubles& w) {
    Doubles dx(layer.x_count());
    for_each_product(layer, [&](int64_t xi, int64_t wi, int64_t yi) { dx[xi] += dy[yi] * w[wi]; });
    return dx;
}

Doubles conv_filter_gradient(const Layer& layer, const Doubles& x, const Doubles& dy) {
    Doubles dw(layer.w_count());
    for_each_product(layer, [&](int64_t xi, int64_t wi, int64_t yi) { dw[wi] += x[xi] * dy[yi]; });
    return dw;
}

Doubles max_pool_forward(const Layer& layer, const Doubles& x) {
    Doubles y(layer.y_count());
    for_each_pooled(layer,
                    [&](int64_t i, int64_t plane, const WindowTaps& taps) { y[i] = x[index_of_max(x, plane, taps)]; });
    return y;
}

Doubles max_pool_backward(const Layer& layer, const Doubles& x, const Doubles& dy) {
    Doubles dx(layer.x_count());
    for_each_pooled(
        layer, [&](int64_t i, int64_t plane, const WindowTaps& taps) { dx[index_of_max(x, plane, taps)] += dy[i]; });
    return dx;
}

Doubles average_pool_forward(const Layer& layer, const Doubles& x) {
    Doubles y(layer.y_count());
    for_each_pooled(layer, [&](int64_t i, int64_t plane, const WindowTaps& taps) {
        for (Tap tap : taps) y[i] += x[plane + tap.input] / taps.size();
    });
    return y;
}

Doubles average_pool_backward(const Layer& layer, const Doubles& dy) {
    Doubles dx(layer.x_count());
    for_each_pooled(layer, [&](int64_t i, int64_t plane, const WindowTaps& taps) {
        for (Tap tap : taps) dx[plane + tap.input] += dy[i] / taps.size();
    });
    return dx;
}

}  // namespace reference
}  // namespace check
