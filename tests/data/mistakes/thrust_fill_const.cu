#include <thrust/execution_policy.h>
#include <thrust/fill.h>

void clear(const float* x, int count) {
    thrust::fill(thrust::device, x, x + count, 0.0f);  // mistake
}
