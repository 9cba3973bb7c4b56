#include <cutlass/gemm/device/gemm.h>

using Row = cutlass::layout::RowMajor;
using Gemm =
    cutlass::gemm::device::Gemm<int, Row, int, Row, int, Row, int, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm75>;
Gemm gemm;  // mistake
