// A convolution layer in cuDNN, in true float32.
#pragma once

#include <cudnn.h>

#include <functional>

#include "../check/layer.h"

namespace bench {

// Ends the program on a failure.
void require_cudnn(cudnnStatus_t status);
cudnnTensorDescriptor_t describe(ck_shape shape);

// The algorithm that cuDNN's own search finds fastest, or its plain sum of products, which rounds the least.
enum class Choice { kFastest, kDirect };

struct CudnnPass {
    const char* algorithm;
    // Queues on the default stream. Takes the arrays in the order of the library's functions.
    std::function<void(const float* first, const float* second, float* result)> run;
};

class CudnnLayer {
  public:
    explicit CudnnLayer(const check::Layer& layer);
    CudnnLayer(const CudnnLayer&) = delete;
    CudnnLayer& operator=(const CudnnLayer&) = delete;
    ~CudnnLayer();

    CudnnPass forward(Choice choice) const;
    CudnnPass input_gradient(Choice choice) const;
    CudnnPass filter_gradient(Choice choice) const;

  private:
    cudnnHandle_t handle_;
    cudnnTensorDescriptor_t x_, y_;
    cudnnFilterDescriptor_t w_;
    cudnnConvolutionDescriptor_t convolution_;
};

}  // namespace bench
