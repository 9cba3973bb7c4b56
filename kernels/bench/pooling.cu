// The time of pooling's backward passes, against cuDNN's.
#include "../check/timing.h"
#include "benchmarks.h"
#include "cudnn_layer.h"

namespace bench {

bool compare_pooling_with_cudnn() {
    constexpr double kMostTimeOfCudnn = 1.2;
    constexpr float kOne = 1, kZero = 0;
    constexpr check::Layer kLayer = {"AlexNet pool1", {128, 96, 55, 55}, {3, 3, 2, 2, 0, 0}};
    constexpr ck_window window = kLayer.window;
    const check::DeviceArray x(check::random_floats(kLayer.x_count())), dx(kLayer.x_count());
    const check::DeviceArray dy(check::random_floats(kLayer.y_count())), y(kLayer.y_count());
    cudnnHandle_t handle;
    require_cudnn(cudnnCreate(&handle));
    const cudnnTensorDescriptor_t inputs = describe(kLayer.shape), outputs = describe({128, 96, 27, 27});
    cudnnPoolingDescriptor_t pooling;
    require_cudnn(cudnnCreatePoolingDescriptor(&pooling));

    std::printf("\n%-31s %6s %9s %6s\n", kLayer.name, "ms", "cuDNN ms", "ratio");
    bool all_met = true;
    for (const bool is_max : {true, false}) {
        const auto mode = is_max ? CUDNN_POOLING_MAX_DETERMINISTIC : CUDNN_POOLING_AVERAGE_COUNT_EXCLUDE_PADDING;
        require_cudnn(cudnnSetPooling2dDescriptor(pooling, mode, CUDNN_PROPAGATE_NAN, window.height, window.width,
                                                  window.pad_y, window.pad_x, window.stride_y, window.stride_x));
        require_cudnn(cudnnPoolingForward(handle, pooling, &kOne, inputs, x, &kZero, outputs, y));
        const double their_ms = check::median_ms([&] {
            require_cudnn(
                cudnnPoolingBackward(handle, pooling, &kOne, outputs, y, outputs, dy, inputs, x, &kZero, inputs, dx));
            return cudaSuccess;
        });
        const double our_ms = check::median_ms([&] {
            return is_max ? ck_max_pool_backward(kLayer.shape, kLayer.window, x, dy, dx, nullptr)
                          : ck_average_pool_backward(kLayer.shape, kLayer.window, dy, dx, nullptr);
        });
        const bool met = our_ms <= kMostTimeOfCudnn * their_ms;
        std::printf("%-31s %6.3f %9.3f %6.2f%s\n", is_max ? "max, backward" : "average, backward", our_ms, their_ms,
                    our_ms / their_ms, met ? "" : "  MISSED");
        all_met &= met;
    }
    cudnnDestroyPoolingDescriptor(pooling);
    for (const auto tensor : {inputs, outputs}) cudnnDestroyTensorDescriptor(tensor);
    cudnnDestroy(handle);
    return all_met;
}

}  // namespace bench
