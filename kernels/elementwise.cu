// Element-wise operations.
#include "arguments.h"
#include "launch.cuh"

namespace ck {
namespace {

// Several scalar loads in flight per thread fill the memory bus as vector loads do, and need no 16-byte alignment.
constexpr int kMapItems = 4;
constexpr int kMapTile = kMapItems * kBlockThreads;

// An operation takes one element from each of its input arrays.

struct Axpy {
    float alpha;
    __device__ float operator()(const float (&x)[2]) const { return fmaf(alpha, x[0], x[1]); }
};

struct Add {
    __device__ float operator()(const float (&x)[2]) const { return x[0] + x[1]; }
};

struct Relu {
    // Not fmaxf, which would turn NaN into 0.
    __device__ float operator()(const float (&x)[1]) const { return x[0] < 0.0f ? 0.0f : x[0]; }
};

struct Sigmoid {
    __device__ float operator()(const float (&x)[1]) const { return 1.0f / (1.0f + expf(-x[0])); }
};

struct Tanh {
    __device__ float operator()(const float (&x)[1]) const { return tanhf(x[0]); }
};

template <typename Operation, typename... Inputs>
__global__ void map_kernel(int64_t n, Operation operation, float* y, Inputs... inputs) {
    const int64_t first = int64_t{blockIdx.x} * kMapTile + threadIdx.x;
    // y may be an input, so the compiler cannot move the loads ahead of the stores by itself.
    float operands[kMapItems][sizeof...(Inputs)];
#pragma unroll
    for (int item = 0; item < kMapItems; ++item) {
        const int64_t i = first + item * kBlockThreads;
        float* operand = operands[item];
        ((*operand++ = i < n ? inputs[i] : 0.0f), ...);
    }
#pragma unroll
    for (int item = 0; item < kMapItems; ++item) {
        const int64_t i = first + item * kBlockThreads;
        if (i < n) y[i] = operation(operands[item]);
    }
}

template <typename Operation, typename... Inputs>
cudaError_t map(int64_t n, Operation operation, cudaStream_t stream, float* y, const Inputs*... inputs) {
    if (!valid_sizes({n}) || !valid_arrays({Array{inputs, n}...}, {y, n}, InPlace::kAllowed)) {
        return cudaErrorInvalidValue;
    }
    return launch_blocks(map_kernel<Operation, const Inputs*...>, divide_up(n, kMapTile), stream, n, operation, y,
                         inputs...);
}

}  // namespace
}  // namespace ck

cudaError_t ck_axpy(int64_t n, float alpha, const float* x, float* y, cudaStream_t stream) {
    return ck::map(n, ck::Axpy{alpha}, stream, y, x, y);
}

cudaError_t ck_add(int64_t n, const float* a, const float* b, float* y, cudaStream_t stream) {
    return ck::map(n, ck::Add{}, stream, y, a, b);
}

cudaError_t ck_relu(int64_t n, const float* x, float* y, cudaStream_t stream) {
    return ck::map(n, ck::Relu{}, stream, y, x);
}

cudaError_t ck_sigmoid(int64_t n, const float* x, float* y, cudaStream_t stream) {
    return ck::map(n, ck::Sigmoid{}, stream, y, x);
}

cudaError_t ck_tanh(int64_t n, const float* x, float* y, cudaStream_t stream) {
    return ck::map(n, ck::Tanh{}, stream, y, x);
}
