// Arrays on the device, and random data for them.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

// Ends the program if a call that must succeed does not.
#define REQUIRE_CUDA(call) check::require_success((call), #call, __FILE__, __LINE__)

namespace check {

using Floats = std::vector<float>;
using Doubles = std::vector<double>;

inline void require_success(cudaError_t error, const char* call, const char* file, int line) {
    if (error == cudaSuccess) return;
    std::printf("FAILED %s:%d: %s: %s\n", file, line, call, cudaGetErrorString(error));
    std::exit(EXIT_FAILURE);
}

// Uniform in [low, high): new values on each call, and the same on each run.
inline Floats random_floats(int64_t count, float low = -1.0f, float high = 1.0f) {
    static uint64_t state = 1;
    Floats values(count);
    for (float& value : values) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        value = low + (high - low) * static_cast<float>(state >> 40) * 0x1p-24f;
    }
    return values;
}

inline Doubles widen(const Floats& values) { return {values.begin(), values.end()}; }

// A prime, so that an index that wraps at a power of two finds another value in an array that repeats with it.
constexpr int64_t kPeriod = 1000003;

class DeviceArray {
  public:
    // Starts `offset` floats past an aligned address, and ends with its allocation so that compute-sanitizer sees
    // overruns. An empty array is a null pointer.
    explicit DeviceArray(int64_t size, int offset = 0) : size_(size) {
        if (size == 0) return;
        REQUIRE_CUDA(cudaMalloc(&allocation_, (size + offset) * sizeof(float)));
        data_ = allocation_ + offset;
        poison();
    }
    explicit DeviceArray(const Floats& values, int offset = 0) : DeviceArray(values.size(), offset) { fill(values); }
    DeviceArray(const DeviceArray&) = delete;
    DeviceArray& operator=(const DeviceArray&) = delete;
    ~DeviceArray() { cudaFree(allocation_); }

    operator float*() const { return data_; }
    int64_t size() const { return size_; }

    // About 3e38: unlike NaN, no check expects it.
    void poison() { REQUIRE_CUDA(cudaMemset(data_, 0x7f, size_ * sizeof(float))); }

    // Repeats `pattern` to the end of the array.
    void fill(const Floats& pattern) {
        const int64_t period = std::min<int64_t>(pattern.size(), size_);
        copy(data_, pattern.data(), period);
        for (int64_t done = period; done < size_; done *= 2) copy(data_ + done, data_, std::min(done, size_ - done));
    }

    void set(int64_t index, float value) { copy(data_ + index, &value, 1); }

    Floats read(int64_t count) const {
        Floats values(count);
        copy(values.data(), data_, count);
        return values;
    }
    Floats read() const { return read(size_); }

  private:
    static void copy(float* to, const float* from, int64_t count) {
        if (count > 0) REQUIRE_CUDA(cudaMemcpy(to, from, count * sizeof(float), cudaMemcpyDefault));
    }

    float* allocation_ = nullptr;
    float* data_ = nullptr;
    int64_t size_;
};

}  // namespace check
