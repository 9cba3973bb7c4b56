// Checks the three convolution passes, on layers that reach each of the three algorithms.
#include "checks.h"
#include "reference.h"
#include "report.h"

namespace check {
namespace {

constexpr Layer kIm2colLayers[] = {
    {"empty batch", {0, 3, 5, 5}, {3, 3, 1, 1, 1, 1}, 2},
    {"one element", {1, 1, 1, 1}, {1, 1, 1, 1, 0, 0}, 1},
    {"1 x 1 filters", {3, 17, 5, 7}, {1, 1, 1, 1, 0, 0}, 19},
    {"uneven window, stride and padding", {3, 5, 17, 13}, {4, 3, 3, 2, 2, 1}, 7},
    {"gaps between windows", {2, 3, 11, 14}, {2, 1, 3, 4, 0, 0}, 5},
    {"filter larger than the image", {2, 3, 2, 3}, {5, 7, 1, 1, 2, 2}, 3},
    {"padding larger than the filter", {2, 2, 4, 5}, {2, 3, 1, 2, 4, 5}, 3},
    {"many channels, stride on one axis", {2, 16, 9, 9}, {3, 3, 1, 2, 1, 1}, 16},
};

constexpr Layer kWinogradLayers[] = {
    {"empty batch", {0, 16, 5, 5}, {3, 3, 1, 1, 1, 1}, 16},
    {"3 x 3, partial tiles", {3, 17, 13, 8}, {3, 3, 1, 1, 1, 1}, 19},
    {"4 x 4, whole tiles", {2, 16, 13, 8}, {4, 4, 1, 1, 0, 0}, 16},
    {"5 x 5", {2, 21, 9, 11}, {5, 5, 1, 1, 2, 2}, 16},
    {"3 x 5, uneven padding", {3, 16, 7, 15}, {3, 5, 1, 1, 0, 3}, 17},
    {"filter larger than the image", {5, 16, 1, 2}, {5, 4, 1, 1, 2, 1}, 18},
    {"padding larger than a tile", {1, 18, 4, 5}, {4, 3, 1, 1, 9, 5}, 16},
};

// Each is checked as a batch of kFourierCopies, since few images do not pay for the large tiles of the filters.
constexpr int64_t kFourierCopies = 101;
constexpr Layer kFourierLayers[] = {
    {"one tile, odd counts", {1, 17, 27, 26}, {5, 5, 1, 1, 2, 2}, 19},
    {"whole tiles", {1, 16, 28, 56}, {5, 5, 1, 1, 2, 2}, 16},
    {"5 x 4, partial tiles, uneven padding", {1, 16, 53, 55}, {5, 4, 1, 1, 3, 1}, 17},
};

double copy_scale(int64_t copy) { return 1 + copy / 64.0; }

template <typename Values>
Values scaled_copies(const Values& values, int64_t copies) {
    Values result;
    result.reserve(values.size() * copies);
    for (int64_t copy = 0; copy < copies; ++copy) {
        for (double value : values)
            result.push_back(static_cast<typename Values::value_type>(value * copy_scale(copy)));
    }
    return result;
}

// Runs on `copies` differently scaled copies of the layer's batch. Convolution is linear, so the CPU needs to work on
// only one of them.
void check_conv(const Layer& layer, int64_t copies, double tolerance) {
    const Floats x = random_floats(layer.x_count()), w = random_floats(layer.w_count()),
                 dy = random_floats(layer.y_count());
    const Layer all = layer.with_batch(layer.shape.batch * copies);
    const int offset = all.shape.batch % 2;
    const DeviceArray device_x(scaled_copies(x, copies), offset), device_w(w, offset),
        device_dy(scaled_copies(dy, copies), offset);
    const DeviceArray y(all.y_count(), offset), dx(all.x_count(), offset), dw(all.w_count(), offset);
    const auto run_passes = [&] {
        REQUIRE_CUDA(ck_conv2d_forward(all.shape, all.window, all.filters, device_x, device_w, y, nullptr));
        REQUIRE_CUDA(ck_conv2d_input_gradient(all.shape, all.window, all.filters, device_dy, device_w, dx, nullptr));
        REQUIRE_CUDA(ck_conv2d_filter_gradient(all.shape, all.window, all.filters, device_x, device_dy, dw, nullptr));
        return std::vector<Floats>{y.read(), dx.read(), dw.read()};
    };
    const std::string name = layer.name;
    const std::vector<Floats> first_results = run_passes();
    expect(name + ", the same bits again", run_passes() == first_results);

    const Doubles expected_y = reference::conv_forward(layer, widen(x), widen(w));
    expect_close(name + ", forward", y.read(), scaled_copies(expected_y, copies), tolerance);
    const Doubles expected_dx = reference::conv_input_gradient(layer, widen(dy), widen(w));
    expect_close(name + ", input gradient", dx.read(), scaled_copies(expected_dx, copies), tolerance);
    Doubles expected_dw = reference::conv_filter_gradient(layer, widen(x), widen(dy));
    double dw_scale = 0;
    for (int64_t copy = 0; copy < copies; ++copy) dw_scale += copy_scale(copy) * copy_scale(copy);
    for (double& value : expected_dw) value *= dw_scale;
    expect_close(name + ", filter gradient", dw.read(), expected_dw, tolerance);

    int64_t height = 0, width = 0;
    REQUIRE_CUDA(ck_output_size(all.shape, all.window, &height, &width));
    expect(name + ", output size", height == all.output().height && width == all.output().width);
}

void check_and_time_large(const Layer& layer, double tolerance) {
    // Enough for the library to split the batch of conv1 and conv2, into unequal parts.
    constexpr int64_t kImages = 257;
    check_conv(layer.with_batch(1), kImages, tolerance);

    const DeviceArray x(random_floats(layer.x_count())), w(random_floats(layer.w_count())), y(layer.y_count());
    const DeviceArray dx(layer.x_count()), dw(layer.w_count());
    const std::string name = layer.name;
    report_time(name + ", forward",
                [&] { return ck_conv2d_forward(layer.shape, layer.window, layer.filters, x, w, y, nullptr); });
    report_time(name + ", input gradient",
                [&] { return ck_conv2d_input_gradient(layer.shape, layer.window, layer.filters, y, w, dx, nullptr); });
    report_time(name + ", filter gradient",
                [&] { return ck_conv2d_filter_gradient(layer.shape, layer.window, layer.filters, x, y, dw, nullptr); });
}

}  // namespace

void check_im2col_convolution(Depth depth) {
    for (const Layer& layer : kIm2colLayers) check_conv(layer, 1, kIm2colTolerance);
    if (depth == Depth::kFull) check_and_time_large(kAlexNetLayers[0], kIm2colTolerance);
}

void check_winograd_convolution(Depth depth) {
    for (const Layer& layer : kWinogradLayers) check_conv(layer, 1, kWinogradTolerance);
    if (depth == Depth::kFull) check_and_time_large(kAlexNetLayers[2], kWinogradTolerance);
}

void check_fourier_convolution(Depth depth) {
    for (const Layer& layer : kFourierLayers) check_conv(layer, kFourierCopies, kFourierTolerance);
    if (depth == Depth::kFull) check_and_time_large(kAlexNetLayers[1], kFourierTolerance);
}

}  // namespace check
