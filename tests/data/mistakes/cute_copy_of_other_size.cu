#include <cute/tensor.hpp>

__global__ void copy(float* from, float* to) {
    auto source = cute::make_tensor(from, cute::make_shape(cute::_4{}, cute::_8{}));
    to[0] = source(1, 2, 3);  // mistake
}
