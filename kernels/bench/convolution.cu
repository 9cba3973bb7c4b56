// The time of each convolution pass, against cuDNN's.
#include <cmath>

#include "../check/timing.h"
#include "benchmarks.h"
#include "cudnn_layer.h"

namespace bench {
namespace {

using check::DeviceArray;

constexpr double kMostTimeOfCudnn = 1.3;
// A fast but wrong result does not count. TF32 would be off by about 3e-4.
constexpr double kMostError = 1e-4;

struct Pass {
    const char* name;
    decltype(ck_conv2d_forward)* ours;
    CudnnPass (CudnnLayer::*theirs)(Choice) const;
    const DeviceArray &first, &second;
    int64_t result_count;
};

// The norm of the difference, relative to the norm of `expected`.
double relative_error(const check::Floats& actual, const check::Floats& expected) {
    double error = 0, norm = 0;
    for (size_t i = 0; i < actual.size(); ++i) {
        error += std::pow(double{actual[i]} - expected[i], 2);
        norm += std::pow(double{expected[i]}, 2);
    }
    return std::sqrt(error / norm);
}

bool compare_pass(const check::Layer& layer, const Pass& pass) {
    const CudnnLayer cudnn(layer);
    const DeviceArray ours(pass.result_count), theirs(pass.result_count), direct(pass.result_count);
    (cudnn.*pass.theirs)(Choice::kDirect).run(pass.first, pass.second, direct);
    const CudnnPass fastest = (cudnn.*pass.theirs)(Choice::kFastest);
    const double our_ms = check::median_ms(
        [&] { return pass.ours(layer.shape, layer.window, layer.filters, pass.first, pass.second, ours, nullptr); });
    const double their_ms = check::median_ms([&] {
        fastest.run(pass.first, pass.second, theirs);
        return cudaSuccess;
    });
    const check::Floats expected = direct.read();
    const double our_error = relative_error(ours.read(), expected);
    const bool met = our_ms <= kMostTimeOfCudnn * their_ms && our_error <= kMostError;
    std::printf("%-14s %-16s %6.3f %9.3f %6.2f %8.1e %12.1e  %s%s\n", layer.name, pass.name, our_ms, their_ms,
                our_ms / their_ms, our_error, relative_error(theirs.read(), expected), fastest.algorithm,
                met ? "" : "  MISSED");
    return met;
}

}  // namespace

bool compare_with_cudnn() {
    std::printf("\ncuDNN %-25zu %6s %9s %6s %8s %12s  %s\n", cudnnGetVersion(), "ms", "cuDNN ms", "ratio", "error",
                "cuDNN error", "cuDNN algorithm");
    bool all_met = true;
    for (const check::Layer& layer : check::kAlexNetLayers) {
        const DeviceArray x(check::random_floats(layer.x_count())), w(check::random_floats(layer.w_count()));
        const DeviceArray dy(check::random_floats(layer.y_count()));
        const Pass passes[] = {
            {"forward", ck_conv2d_forward, &CudnnLayer::forward, x, w, dy.size()},
            {"input gradient", ck_conv2d_input_gradient, &CudnnLayer::input_gradient, dy, w, x.size()},
            {"filter gradient", ck_conv2d_filter_gradient, &CudnnLayer::filter_gradient, x, dy, w.size()},
        };
        for (const Pass& pass : passes) all_met &= compare_pass(layer, pass);
    }
    return all_met;
}

}  // namespace bench
