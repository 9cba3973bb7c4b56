// Checks the matrix product.
#include <cmath>

#include "../cudac_kernels.h"
#include "checks.h"
#include "report.h"

namespace check {
namespace {

struct MatmulSize {
    int64_t m, n, k;
};

void check_product(MatmulSize size, bool transpose_a, bool transpose_b, float beta) {
    constexpr float kAlpha = 1.5f;
    const auto [m, n, k] = size;
    const Floats a = random_floats(m * k), b = random_floats(k * n);
    // NaN shows whether c is read when it should not be.
    const Floats c = beta == 0 ? Floats(m * n, NAN) : random_floats(m * n);
    Doubles expected(m * n);
    for (int64_t i = 0; i < m * n; ++i) {
        const int64_t row = i / n, column = i % n;
        double sum = 0;
        for (int64_t j = 0; j < k; ++j) {
            sum +=
                double{a[transpose_a ? j * m + row : row * k + j]} * b[transpose_b ? column * k + j : j * n + column];
        }
        expected[i] = kAlpha * sum + (beta == 0 ? 0 : double{beta} * c[i]);
    }
    const int offset = m % 2;
    const DeviceArray device_a(a, offset), device_b(b, offset), device_c(c, offset);
    REQUIRE_CUDA(ck_matmul(transpose_a, transpose_b, m, n, k, kAlpha, device_a, device_b, beta, device_c, nullptr));
    const std::string what = "matmul " + std::to_string(m) + " x " + std::to_string(n) + " x " + std::to_string(k) +
                             (transpose_a ? ", a transposed" : "") + (transpose_b ? ", b transposed" : "") + ", beta " +
                             std::to_string(beta);
    expect_close(what, device_c.read(), expected, kMatmulTolerance);
}

void time_matmul() {
    constexpr int64_t kSide = 4096;
    const DeviceArray a(random_floats(kSide * kSide)), b(random_floats(kSide * kSide)), c(kSide * kSide);
    report_time("matmul 4096 x 4096 x 4096",
                [&] { return ck_matmul(0, 0, kSide, kSide, kSide, 1, a, b, 0, c, nullptr); });
}

}  // namespace

void check_matmul(Depth depth) {
    constexpr MatmulSize kSizes[] = {{0, 3, 5},   {3, 0, 5},   {3, 5, 0},    {1, 1, 1},
                                     {1, 37, 19}, {37, 1, 19}, {33, 65, 17}, {64, 128, 96}};
    for (MatmulSize size : kSizes) {
        for (bool transpose_a : {false, true}) {
            for (bool transpose_b : {false, true}) {
                for (float beta : {0.0f, -0.5f}) check_product(size, transpose_a, transpose_b, beta);
            }
        }
    }
    if (depth == Depth::kQuick) return;
    check_product({1000, 768, 1024}, false, true, 1);
    time_matmul();
}

}  // namespace check
