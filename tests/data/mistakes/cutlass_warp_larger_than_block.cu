#include <cutlass/gemm/device/gemm.h>

using Row = cutlass::layout::RowMajor;
using cutlass::gemm::GemmShape;
using Gemm = cutlass::gemm::device::Gemm<float, Row, float, Row, float, Row, float, cutlass::arch::OpClassSimt,
                                         cutlass::arch::Sm80, GemmShape<64, 64, 8>, GemmShape<128, 64, 8>>;
Gemm gemm;  // mistake
