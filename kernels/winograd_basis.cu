#include "winograd_basis.h"

#include <algorithm>

namespace ck {
namespace winograd {
namespace {

// Small powers of two keep the rounding error low. The last point is infinity.
constexpr int kInfinity = kTile - 1;
constexpr float kFinitePoints[kInfinity] = {0.0f, 1.0f, -1.0f, 2.0f, -2.0f, 0.5f, -0.5f};

// Evaluates a polynomial at each point; its value at infinity is its leading coefficient.
Basis evaluation_basis(int coefficients) {
    Basis basis = {};
    for (int point = 0; point < kInfinity; ++point) {
        float power = 1.0f;
        for (int i = 0; i < coefficients; ++i, power *= kFinitePoints[point]) basis.at[point][i] = power;
    }
    basis.at[kInfinity][coefficients - 1] = 1.0f;
    return basis;
}

float lagrange_denominator(int point) {
    float product = 1.0f;
    for (int other = 0; other < kInfinity; ++other) {
        if (other != point) product *= kFinitePoints[point] - kFinitePoints[other];
    }
    return product;
}

}  // namespace

// Each row is the polynomial with a root at every other finite point: the numerator of a Lagrange polynomial. The
// denominators go to the filter basis, which leaves this one exact.
Basis input_basis() {
    Basis basis = {};
    for (int point = 0; point < kTile; ++point) {
        float* polynomial = basis.at[point];
        polynomial[0] = 1.0f;
        for (int other = 0; other < kInfinity; ++other) {
            if (other == point) continue;
            for (int i = kTile - 1; i >= 0; --i) {
                polynomial[i] = (i > 0 ? polynomial[i - 1] : 0.0f) - kFinitePoints[other] * polynomial[i];
            }
        }
    }
    return basis;
}

Basis filter_basis(int taps, Taps order) {
    Basis basis = evaluation_basis(taps);
    for (int point = 0; point < kInfinity; ++point) {
        for (float& value : basis.at[point]) value /= lagrange_denominator(point);
    }
    if (order == Taps::kFlipped) {
        for (float* row : basis.at) std::reverse(row, row + taps);
    }
    return basis;
}

Basis output_basis(int taps) { return evaluation_basis(outputs_per_tile(taps)); }

Basis transposed(const Basis& basis) {
    Basis result;
    for (int i = 0; i < kTile; ++i) {
        for (int j = 0; j < kTile; ++j) result.at[i][j] = basis.at[j][i];
    }
    return result;
}

}  // namespace winograd
}  // namespace ck
