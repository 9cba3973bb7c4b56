// A convolution layer in cuDNN, in true float32.
#pragma once

#include <cudnn.h>

#include <functional>

#include "../check/layer.h"

namespace bench {

// A pass with the algorithm that cuDNN's own search found fastest.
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

    CudnnPass forward() const;
    CudnnPass input_gradient() const;
    CudnnPass filter_gradient() const;

  private:
    cudnnHandle_t handle_;
    cudnnTensorDescriptor_t x_, y_;
    cudnnFilterDescriptor_t w_;
    cudnnConvolutionDescriptor_t convolution_;
};

}  // namespace bench
