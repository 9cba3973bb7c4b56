#include "cudnn_layer.h"

#include <memory>

#include "../check/device_array.h"

namespace bench {

void require_cudnn(cudnnStatus_t status) {
    if (status == CUDNN_STATUS_SUCCESS) return;
    std::printf("FAILED cuDNN: %s\n", cudnnGetErrorString(status));
    std::exit(EXIT_FAILURE);
}

cudnnTensorDescriptor_t describe(ck_shape shape) {
    cudnnTensorDescriptor_t tensor;
    require_cudnn(cudnnCreateTensorDescriptor(&tensor));
    require_cudnn(cudnnSetTensor4dDescriptor(tensor, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, shape.batch, shape.channels,
                                             shape.height, shape.width));
    return tensor;
}

namespace {

constexpr float kOne = 1, kZero = 0;
// IMPLICIT_GEMM for the forward pass, ALGO_0 for the gradients.
constexpr int kDirectAlgorithm = 0;

// `find` is a cudnnFind...Algorithm, which times every algorithm with as much workspace as it wants.
template <typename Result, typename Find, typename... Descriptors>
Result choose(Choice choice, Find find, Descriptors... descriptors) {
    constexpr int kMostResults = 32;
    Result results[kMostResults];
    int count = 0;
    // The first search also pays for loading the kernels.
    for (int search = 0; search < 2; ++search) require_cudnn(find(descriptors..., kMostResults, &count, results));
    const Result* best = std::find_if(results, results + count, [&](const Result& result) {
        const bool uses_tensor_cores =
            result.mathType == CUDNN_TENSOR_OP_MATH || result.mathType == CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION;
        return result.status == CUDNN_STATUS_SUCCESS && !uses_tensor_cores &&
               (choice == Choice::kFastest || result.algo == kDirectAlgorithm);
    });
    if (best == results + count) require_cudnn(CUDNN_STATUS_NOT_SUPPORTED);
    return *best;
}

std::shared_ptr<check::DeviceArray> make_workspace(size_t bytes) {
    return std::make_shared<check::DeviceArray>(bytes / sizeof(float) + 1);
}

}  // namespace

CudnnLayer::CudnnLayer(const check::Layer& layer) : x_(describe(layer.shape)), y_(describe(layer.output())) {
    const ck_window window = layer.window;
    require_cudnn(cudnnCreate(&handle_));
    require_cudnn(cudnnCreateFilterDescriptor(&w_));
    require_cudnn(cudnnSetFilter4dDescriptor(w_, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, layer.filters,
                                             layer.shape.channels, window.height, window.width));
    require_cudnn(cudnnCreateConvolutionDescriptor(&convolution_));
    require_cudnn(cudnnSetConvolution2dDescriptor(convolution_, window.pad_y, window.pad_x, window.stride_y,
                                                  window.stride_x, 1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    // The default would allow TF32.
    require_cudnn(cudnnSetConvolutionMathType(convolution_, CUDNN_FMA_MATH));
}

CudnnLayer::~CudnnLayer() {
    cudnnDestroyConvolutionDescriptor(convolution_);
    cudnnDestroyFilterDescriptor(w_);
    cudnnDestroyTensorDescriptor(y_);
    cudnnDestroyTensorDescriptor(x_);
    cudnnDestroy(handle_);
}

CudnnPass CudnnLayer::forward(Choice choice) const {
    constexpr const char* kNames[CUDNN_CONVOLUTION_FWD_ALGO_COUNT] = {
        "IMPLICIT_GEMM", "IMPLICIT_PRECOMP_GEMM", "GEMM", "DIRECT", "FFT", "FFT_TILING",
        "WINOGRAD",      "WINOGRAD_NONFUSED"};
    const auto best = choose<cudnnConvolutionFwdAlgoPerf_t>(choice, cudnnFindConvolutionForwardAlgorithm, handle_, x_,
                                                            w_, convolution_, y_);
    return {kNames[best.algo],
            [this, best, workspace = make_workspace(best.memory)](const float* x, const float* w, float* y) {
                require_cudnn(cudnnConvolutionForward(handle_, &kOne, x_, x, w_, w, convolution_, best.algo, *workspace,
                                                      best.memory, &kZero, y_, y));
            }};
}

CudnnPass CudnnLayer::input_gradient(Choice choice) const {
    constexpr const char* kNames[CUDNN_CONVOLUTION_BWD_DATA_ALGO_COUNT] = {
        "ALGO_0", "ALGO_1", "FFT", "FFT_TILING", "WINOGRAD", "WINOGRAD_NONFUSED"};
    const auto best = choose<cudnnConvolutionBwdDataAlgoPerf_t>(choice, cudnnFindConvolutionBackwardDataAlgorithm,
                                                                handle_, w_, y_, convolution_, x_);
    return {kNames[best.algo],
            [this, best, workspace = make_workspace(best.memory)](const float* dy, const float* w, float* dx) {
                require_cudnn(cudnnConvolutionBackwardData(handle_, &kOne, w_, w, y_, dy, convolution_, best.algo,
                                                           *workspace, best.memory, &kZero, x_, dx));
            }};
}

CudnnPass CudnnLayer::filter_gradient(Choice choice) const {
    constexpr const char* kNames[CUDNN_CONVOLUTION_BWD_FILTER_ALGO_COUNT] = {
        "ALGO_0", "ALGO_1", "FFT", "ALGO_3", "WINOGRAD", "WINOGRAD_NONFUSED", "FFT_TILING"};
    const auto best = choose<cudnnConvolutionBwdFilterAlgoPerf_t>(choice, cudnnFindConvolutionBackwardFilterAlgorithm,
                                                                  handle_, x_, y_, convolution_, w_);
    return {kNames[best.algo],
            [this, best, workspace = make_workspace(best.memory)](const float* x, const float* dy, float* dw) {
                require_cudnn(cudnnConvolutionBackwardFilter(handle_, &kOne, x_, x, y_, dy, convolution_, best.algo,
                                                             *workspace, best.memory, &kZero, w_, dw));
            }};
}

}  // namespace bench
