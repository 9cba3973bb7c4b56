// Checks max and average pooling.
#include <cmath>

#include "checks.h"
#include "reference.h"
#include "report.h"

namespace check {
namespace {

constexpr Layer kPoolLayers[] = {
    {"empty batch", {0, 3, 5, 5}, {2, 2, 2, 2, 0, 0}},
    {"one element", {1, 1, 1, 1}, {1, 1, 1, 1, 0, 0}},
    {"overlapping windows", {3, 5, 13, 15}, {3, 3, 2, 2, 0, 0}},
    {"uneven window, stride and padding", {2, 3, 17, 11}, {4, 3, 3, 1, 3, 1}},
    {"gaps between windows", {2, 3, 11, 14}, {2, 1, 3, 4, 1, 0}},
    {"window larger than the image", {2, 3, 2, 3}, {5, 7, 1, 1, 2, 3}},
    {"several tiles", {2, 2, 70, 131}, {3, 5, 2, 1, 1, 2}},
    {"a tile that no window meets", {1, 2, 66, 200}, {2, 2, 3, 150, 0, 0}},
    {"too many windows for a tile", {1, 2, 9, 140}, {2, 9, 1, 1, 1, 4}},
    {"whole image", {3, 7, 6, 5}, {6, 5, 1, 1, 0, 0}},
};
constexpr Layer kLargePoolLayer = {"AlexNet pool1", {128, 96, 55, 55}, {3, 3, 2, 2, 0, 0}};

// Runs a pass, and in a timed check times it as well.
struct PoolPassChecker {
    std::string name;
    bool timed;

    template <typename Pass>
    void operator()(const char* pass_name, const Doubles& expected, double tolerance, Pass pass) const {
        const DeviceArray result(expected.size(), 1);
        REQUIRE_CUDA(pass(result));
        expect_close(name + ", " + pass_name, result.read(), expected, tolerance);
        if (timed) report_time(name + ", " + pass_name, [&] { return pass(result); });
    }
};

void check_pool(const Layer& layer, const Floats& x_values, const PoolPassChecker& check_pass) {
    const Floats dy_values = random_floats(layer.y_count());
    const Doubles x = widen(x_values), dy = widen(dy_values);
    const DeviceArray device_x(x_values, 1), device_dy(dy_values, 1);
    check_pass("max forward", reference::max_pool_forward(layer, x), 0,
               [&](float* y) { return ck_max_pool_forward(layer.shape, layer.window, device_x, y, nullptr); });
    check_pass("max backward", reference::max_pool_backward(layer, x, dy), kPoolTolerance, [&](float* dx) {
        return ck_max_pool_backward(layer.shape, layer.window, device_x, device_dy, dx, nullptr);
    });
    check_pass("average forward", reference::average_pool_forward(layer, x), kPoolTolerance,
               [&](float* y) { return ck_average_pool_forward(layer.shape, layer.window, device_x, y, nullptr); });
    check_pass("average backward", reference::average_pool_backward(layer, dy), kPoolTolerance,
               [&](float* dx) { return ck_average_pool_backward(layer.shape, layer.window, device_dy, dx, nullptr); });
}

// Few distinct values, so that most windows hold a tie, and some hold several NaN or only -infinity.
Floats tied_floats(int64_t count) {
    constexpr float kChoices[] = {-INFINITY, -INFINITY, -2, -2, -1, -1, -1, NAN};
    Floats values = random_floats(count, 0, std::size(kChoices));
    for (float& value : values) value = kChoices[static_cast<int>(value)];
    return values;
}

}  // namespace

void check_pooling(Depth depth) {
    for (const Layer& layer : kPoolLayers) {
        const std::string name = layer.name;
        check_pool(layer, random_floats(layer.x_count()), {name, false});
        check_pool(layer, tied_floats(layer.x_count()), {name + " with ties and NaN", false});
    }
    if (depth == Depth::kQuick) return;
    check_pool(kLargePoolLayer, random_floats(kLargePoolLayer.x_count()), {kLargePoolLayer.name, true});
}

}  // namespace check
