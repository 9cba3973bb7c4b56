// The matrices of Winograd's (Toom-Cook) convolution along one axis.
//
// For a filter w of r taps, a tile x of 8 inputs and weights dy on its 9 - r outputs,
//
//     sum over i, k of dy[i] * w[k] * x[i + k]  =  sum over 8 points p of (O dy)[p] * (F w)[p] * (I x)[p],
//
// with the output, filter and input bases O, F and I. Each convolution pass is a derivative of this sum: it takes two
// of the arrays to the points, multiplies them there, and comes back through the transpose of the third basis.
#pragma once

namespace ck {
namespace winograd {

constexpr int kTile = 8;

// at[point][element]; the columns past the array's length are zero.
struct Basis {
    float at[kTile][kTile];
};

constexpr int outputs_per_tile(int taps) { return kTile + 1 - taps; }

enum class Taps { kInOrder, kFlipped };

Basis input_basis();
Basis filter_basis(int taps, Taps order);
Basis output_basis(int taps);
Basis transposed(const Basis& basis);

}  // namespace winograd
}  // namespace ck
