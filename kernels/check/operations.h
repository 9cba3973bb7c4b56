// The element-wise operations and reductions as tables, each with its definition in double precision.
#pragma once

#include <cmath>

#include "../cudac_kernels.h"

namespace check {

// Every operation takes inputs a and b and the output y, and uses those that it needs.
struct Elementwise {
    const char* name;
    // Reads and writes per element.
    int accesses;
    cudaError_t (*run)(int64_t n, const float* a, const float* b, float* y, cudaStream_t stream);
    double (*reference)(double a, double b, double y);
};

template <auto Function>
cudaError_t run_unary(int64_t n, const float* a, const float*, float* y, cudaStream_t stream) {
    return Function(n, a, y, stream);
}

constexpr float kAxpyAlpha = -0.7f;

inline cudaError_t run_axpy(int64_t n, const float* a, const float*, float* y, cudaStream_t stream) {
    return ck_axpy(n, kAxpyAlpha, a, y, stream);
}

constexpr Elementwise kElementwise[] = {
    {"axpy", 3, run_axpy, [](double a, double, double y) { return kAxpyAlpha * a + y; }},
    {"add", 3, ck_add, [](double a, double b, double) { return a + b; }},
    {"relu", 2, run_unary<ck_relu>, [](double a, double, double) { return a <= 0 ? 0 : a; }},
    {"sigmoid", 2, run_unary<ck_sigmoid>, [](double a, double, double) { return 1 / (1 + std::exp(-a)); }},
    {"tanh", 2, run_unary<ck_tanh>, [](double a, double, double) { return std::tanh(a); }},
};

struct Reduction {
    const char* name;
    cudaError_t (*run)(int64_t n, const float* x, float* result, cudaStream_t stream);
    double identity;
    double (*combine)(double total, double x);
    double tolerance;
};

constexpr Reduction kReductions[] = {
    {"sum", ck_sum, 0, [](double total, double x) { return total + x; }, 3e-7},
    {"max", ck_max, -HUGE_VAL, [](double total, double x) { return x > total || std::isnan(x) ? x : total; }, 0},
};

}  // namespace check
