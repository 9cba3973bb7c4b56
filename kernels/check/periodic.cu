#include "periodic.h"

#include <cmath>

#include "report.h"

namespace check {
namespace {

__global__ void find_break_in_period(int64_t n, const float* values, int64_t period, float allowance, float* found) {
    const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    // Negated, so that NaN is a break too.
    if (i < n && !(fabsf(values[i] - values[i % period]) <= allowance)) *found = 1;
}

}  // namespace

void expect_periodic(const std::string& what, const DeviceArray& actual, const Doubles& period, double tolerance) {
    expect_close(what, actual.read(period.size()), period, tolerance);
    double scale = 0;
    for (double value : period) scale = std::max(scale, std::abs(value));
    constexpr int kThreads = 256;
    const DeviceArray found(Floats{0});
    find_break_in_period<<<actual.size() / kThreads + 1, kThreads>>>(actual.size(), actual, period.size(),
                                                                     tolerance * scale, found);
    REQUIRE_CUDA(cudaGetLastError());
    expect(what + ", after the first period", found.read()[0] == 0);
}

}  // namespace check
