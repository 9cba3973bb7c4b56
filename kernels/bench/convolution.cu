// The time of each convolution pass, against cuDNN's.
#include <cmath>

#include "../check/timing.h"
#include "benchmarks.h"
#include "cudnn_layer.h"

namespace bench {
namespace {

using check::DeviceArray;

constexpr double kMostTimeOfCudnn = 2.0;
// Below the error of TF32, so it also shows that neither side uses it.
constexpr double kMostDifference = 1e-4;

// The norm of the difference, relative to the norm of `theirs`.
double difference(const check::Floats& ours, const check::Floats& theirs) {
    double error = 0, norm = 0;
    for (size_t i = 0; i < ours.size(); ++i) {
        error += std::pow(double{ours[i]} - theirs[i], 2);
        norm += std::pow(double{theirs[i]}, 2);
    }
    return std::sqrt(error / norm);
}

bool compare_pass(const check::Layer& layer, const char* name, decltype(ck_conv2d_forward)* ours,
                  const CudnnPass& theirs, const DeviceArray& first, const DeviceArray& second, int64_t result_count) {
    const DeviceArray our_result(result_count), their_result(result_count);
    const double our_ms = check::median_ms(
        [&] { return ours(layer.shape, layer.window, layer.filters, first, second, our_result, nullptr); });
    const double their_ms = check::median_ms([&] {
        theirs.run(first, second, their_result);
        return cudaSuccess;
    });
    const double apart = difference(our_result.read(), their_result.read());
    const bool met = our_ms <= kMostTimeOfCudnn * their_ms && apart <= kMostDifference;
    std::printf("%-14s %-16s %7.3f %9.3f %6.2f %11.1e  %s%s\n", layer.name, name, our_ms, their_ms, our_ms / their_ms,
                apart, theirs.algorithm, met ? "" : "  MISSED");
    return met;
}

}  // namespace

bool compare_with_cudnn() {
    std::printf("\ncuDNN %-25zu %7s %9s %6s %11s  %s\n", cudnnGetVersion(), "ms", "cuDNN ms", "ratio", "difference",
                "cuDNN algorithm");
    bool all_met = true;
    for (const check::Layer& layer : check::kAlexNetLayers) {
        const CudnnLayer cudnn(layer);
        const DeviceArray x(check::random_floats(layer.x_count())), w(check::random_floats(layer.w_count()));
        const DeviceArray dy(check::random_floats(layer.y_count()));
        all_met &= compare_pass(layer, "forward", ck_conv2d_forward, cudnn.forward(), x, w, dy.size());
        all_met &=
            compare_pass(layer, "input gradient", ck_conv2d_input_gradient, cudnn.input_gradient(), dy, w, x.size());
        all_met &=
            compare_pass(layer, "filter gradient", ck_conv2d_filter_gradient, cudnn.filter_gradient(), x, dy, w.size());
    }
    return all_met;
}

}  // namespace bench
