// The groups of checks. A quick run leaves out the huge shapes and the timings.
#pragma once

#include <cstdint>

namespace check {

enum class Depth { kQuick, kFull };

// Around the sizes of a warp, a block and a block's share of the work.
constexpr int64_t kVectorSizes[] = {0, 1, 3, 31, 257, 1023, 1024, 1025, 2048, 2049, 100003};
constexpr int64_t kHugeSize = (int64_t{1} << 31) + 4099;
constexpr int64_t kTimedSize = int64_t{1} << 26;

// Relative to the largest expected magnitude. All are below the error of TF32, about 3e-4.
constexpr double kElementwiseTolerance = 3e-7;
constexpr double kPoolTolerance = 1e-6;
constexpr double kMatmulTolerance = 1e-5;
constexpr double kIm2colTolerance = 1e-5;
constexpr double kWinogradTolerance = 1e-4;
constexpr double kFourierTolerance = 1e-5;

void check_elementwise(Depth depth);
void check_reductions(Depth depth);
void check_matmul(Depth depth);
void check_im2col_convolution(Depth depth);
void check_winograd_convolution(Depth depth);
void check_fourier_convolution(Depth depth);
void check_pooling(Depth depth);
void check_huge_layers(Depth depth);
void check_errors(Depth depth);
void check_streams(Depth depth);

// Needs no GPU.
void check_reference_gradients();

}  // namespace check
