// Stream-ordered scratch memory, from a pool that the library keeps for each device.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace ck {

// Device memory for the work queued on a stream while this object lives. It is freed in stream order, so calls on
// different streams never share it.
class Scratch {
  public:
    explicit Scratch(cudaStream_t stream) : stream_(stream) {}
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    // Call it once.
    cudaError_t allocate(int64_t floats);
    float* data() const { return static_cast<float*>(data_); }

  private:
    cudaStream_t stream_;
    void* data_ = nullptr;
};

// Destroys the current device's pool, once the work that uses it is done.
cudaError_t release_scratch_pool();

}  // namespace ck
