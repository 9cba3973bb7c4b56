// Checks the CPU reference's gradients against finite differences of its forward passes.
#include "checks.h"
#include "reference.h"
#include "report.h"

namespace check {
namespace {

constexpr Layer kGradientLayers[] = {
    {"unit stride", {2, 3, 5, 6}, {3, 3, 1, 1, 1, 1}},
    {"uneven window, stride and padding", {2, 2, 9, 7}, {4, 3, 3, 2, 2, 1}},
    {"gaps between windows", {1, 2, 8, 9}, {2, 1, 3, 4, 0, 0}},
};

// `gradient` claims to be that of the loss dot(dy, forward(at)).
template <typename Forward>
void expect_gradient(const std::string& what, const Doubles& gradient, Doubles at, const Doubles& dy, Forward forward) {
    // Smaller than the spacing of the random values, so that no maximum changes place.
    constexpr double kStep = 0x1p-25;
    Floats slopes;
    for (double& value : at) {
        value += kStep;
        const Doubles above = forward(at);
        value -= 2 * kStep;
        const Doubles below = forward(at);
        value += kStep;
        double rise = 0;
        for (size_t i = 0; i < dy.size(); ++i) rise += dy[i] * (above[i] - below[i]);
        slopes.push_back(static_cast<float>(rise / (2 * kStep)));
    }
    expect_close(what, slopes, gradient, 1e-6);
}

void check_conv_gradients(Layer layer) {
    layer.filters = 4;
    const std::string name = layer.name;
    const Doubles x = widen(random_floats(layer.x_count())), w = widen(random_floats(layer.w_count()));
    const Doubles dy = widen(random_floats(layer.y_count()));
    expect_gradient("input gradient, " + name, reference::conv_input_gradient(layer, dy, w), x, dy,
                    [&](const Doubles& at) { return reference::conv_forward(layer, at, w); });
    expect_gradient("filter gradient, " + name, reference::conv_filter_gradient(layer, x, dy), w, dy,
                    [&](const Doubles& at) { return reference::conv_forward(layer, x, at); });
}

void check_pool_gradients(const Layer& layer) {
    const std::string name = layer.name;
    const Doubles x = widen(random_floats(layer.x_count())), dy = widen(random_floats(layer.y_count()));
    expect_gradient("max pooling, " + name, reference::max_pool_backward(layer, x, dy), x, dy,
                    [&](const Doubles& at) { return reference::max_pool_forward(layer, at); });
    expect_gradient("average pooling, " + name, reference::average_pool_backward(layer, dy), x, dy,
                    [&](const Doubles& at) { return reference::average_pool_forward(layer, at); });
}

}  // namespace

void check_reference_gradients() {
    for (const Layer& layer : kGradientLayers) {
        check_conv_gradients(layer);
        check_pool_gradients(layer);
    }
}

}  // namespace check
