#include "calls.h"

#include "operations.h"

namespace check {
namespace {

Call conv_call(const std::string& name, decltype(ck_conv2d_forward)* pass, int64_t stride_factor) {
    return {name, kUsesSecond | kUsesWindow | kConvolves | kNotInPlace, [=](CallArguments a) {
                a.window.stride_x *= stride_factor;
                return pass(a.shape, a.window, a.filters, a.first, a.second, a.output, a.stream);
            }};
}

constexpr unsigned kPoolTraits = kUsesWindow | kPools | kNotInPlace;

Call pool_call(const char* name, decltype(ck_max_pool_forward)* pass) {
    return {name, kPoolTraits,
            [=](const CallArguments& a) { return pass(a.shape, a.window, a.first, a.output, a.stream); }};
}

}  // namespace

std::vector<Call> all_calls() {
    std::vector<Call> calls = {
        {"matmul", kUsesSecond | kUsesMatrices | kNotInPlace,
         [](const CallArguments& a) {
             return ck_matmul(0, 0, a.m, a.n, a.k, 1, a.first, a.second, 0, a.output, a.stream);
         }},
        pool_call("max pooling forward", ck_max_pool_forward),
        pool_call("average pooling forward", ck_average_pool_forward),
        pool_call("average pooling backward", ck_average_pool_backward),
        {"max pooling backward", kUsesSecond | kPoolTraits,
         [](const CallArguments& a) {
             return ck_max_pool_backward(a.shape, a.window, a.first, a.second, a.output, a.stream);
         }},
    };
    // The stride decides between the two algorithms.
    for (int64_t stride : {1, 2}) {
        const std::string suffix = " at stride " + std::to_string(stride);
        calls.push_back(conv_call("convolution" + suffix, ck_conv2d_forward, stride));
        calls.push_back(conv_call("input gradient" + suffix, ck_conv2d_input_gradient, stride));
        calls.push_back(conv_call("filter gradient" + suffix, ck_conv2d_filter_gradient, stride));
    }
    for (const Elementwise& operation : kElementwise) {
        calls.push_back(
            {operation.name, operation.run == ck_add ? kUsesLength | kUsesSecond : unsigned{kUsesLength},
             [=](const CallArguments& a) { return operation.run(a.length, a.first, a.second, a.output, a.stream); }});
    }
    for (const Reduction& reduction : kReductions) {
        calls.push_back({reduction.name, kUsesLength | kNotInPlace,
                         [=](const CallArguments& a) { return reduction.run(a.length, a.first, a.output, a.stream); }});
    }
    return calls;
}

}  // namespace check
