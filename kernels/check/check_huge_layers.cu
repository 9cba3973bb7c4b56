// Checks convolution and pooling on batches of more than 2^31 elements, made of copies of one image.
#include "checks.h"
#include "periodic.h"
#include "reference.h"
#include "report.h"

namespace check {
namespace {

// Odd sizes, so that an index that wraps finds another value.
constexpr ck_shape kHugeImage = {1, 17, 61, 59};
constexpr ck_window kSameSizeWindow = {3, 3, 1, 1, 1, 1};

int64_t huge_batch(const Layer& image) { return kHugeSize / image.x_count() + 1; }

// Input and output have the same shape, so `input` serves as both x and dy.
struct HugeArrays {
    explicit HugeArrays(const Layer& image)
        : values(random_floats(image.x_count())), input(huge_batch(image) * image.x_count()), output(input.size()) {
        input.fill(values);
    }

    void expect_output(const std::string& what, cudaError_t error, const Doubles& period, double tolerance) {
        REQUIRE_CUDA(error);
        expect_periodic(what, output, period, tolerance);
        output.poison();
    }

    Floats values;
    DeviceArray input, output;
};

void check_huge_conv(const Layer& image, double tolerance) {
    HugeArrays arrays(image);
    const ck_shape shape = image.with_batch(huge_batch(image)).shape;
    const Floats weights = random_floats(image.w_count());
    const DeviceArray w(weights);
    const std::string name = image.name;
    arrays.expect_output(name + ", forward",
                         ck_conv2d_forward(shape, image.window, image.filters, arrays.input, w, arrays.output, nullptr),
                         reference::conv_forward(image, widen(arrays.values), widen(weights)), tolerance);
    arrays.expect_output(
        name + ", input gradient",
        ck_conv2d_input_gradient(shape, image.window, image.filters, arrays.input, w, arrays.output, nullptr),
        reference::conv_input_gradient(image, widen(arrays.values), widen(weights)), tolerance);
}

void check_huge_pool(const Layer& image) {
    HugeArrays arrays(image);
    const ck_shape shape = image.with_batch(huge_batch(image)).shape;
    const Doubles values = widen(arrays.values);
    arrays.expect_output("average pooling forward",
                         ck_average_pool_forward(shape, image.window, arrays.input, arrays.output, nullptr),
                         reference::average_pool_forward(image, values), kPoolTolerance);
    arrays.expect_output("max pooling backward",
                         ck_max_pool_backward(shape, image.window, arrays.input, arrays.input, arrays.output, nullptr),
                         reference::max_pool_backward(image, values, values), kPoolTolerance);
}

}  // namespace

void check_huge_layers(Depth depth) {
    // Two arrays and the library's scratch memory.
    if (depth == Depth::kQuick || !fits_on_device("a layer past 2^31 elements", 2 * kHugeSize + kHugeSize / 4)) return;
    check_huge_conv({"im2col", kHugeImage, {1, 3, 1, 1, 0, 1}, kHugeImage.channels}, kIm2colTolerance);
    check_huge_conv({"Winograd", kHugeImage, kSameSizeWindow, kHugeImage.channels}, kWinogradTolerance);
    check_huge_conv({"Fourier", {1, 17, 55, 53}, {5, 5, 1, 1, 2, 2}, 17}, kFourierTolerance);
    check_huge_pool({"pooling", kHugeImage, kSameSizeWindow});
}

}  // namespace check
