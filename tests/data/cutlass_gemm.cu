// One kernel, whose mangled name is longer than libstdc++ demangles.
#include <cutlass/gemm/device/gemm.h>

using Half = cutlass::half_t;
using Row = cutlass::layout::RowMajor;
using Gemm = cutlass::gemm::device::Gemm<Half, Row, Half, cutlass::layout::ColumnMajor, Half, Row, float,
                                         cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80>;

cutlass::Status multiply(const Gemm::Arguments& arguments) { return Gemm()(arguments); }
