#include "os/cuda_driver.hpp"

namespace cudac::os {

CudaDriverQuery::CudaDriverQuery() = default;

CudaDriverQuery::~CudaDriverQuery() = default;

CudaDriver CudaDriverQuery::wait() { return ask_cuda_driver("nvcuda.dll"); }

}  // namespace cudac::os
