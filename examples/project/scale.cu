#include "scale.h"

static __global__ void scale_each(float* values, int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] *= scale_factor;
}

void scale(float* values, int count) {
    if (values != nullptr) scale_each<<<(count + 255) / 256, 256>>>(values, count);
}
