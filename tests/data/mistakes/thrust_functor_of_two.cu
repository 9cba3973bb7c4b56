#include <thrust/execution_policy.h>
#include <thrust/transform.h>

struct Add {
    __device__ float operator()(float a, float b) const { return a + b; }
};

void add(float* x, int count) {
    thrust::transform(thrust::device, x, x + count, x, Add());  // mistake
}
