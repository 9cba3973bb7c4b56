// Timing with CUDA events.
#pragma once

#include "device_array.h"

namespace check {

// The median milliseconds of `work`, which queues on the default stream and returns a cudaError_t.
template <typename Work>
double median_ms(Work work) {
    constexpr int kWarmUps = 3, kRuns = 21;
    cudaEvent_t marks[kRuns + 1];
    for (cudaEvent_t& mark : marks) REQUIRE_CUDA(cudaEventCreate(&mark));
    for (int run = 0; run < kWarmUps; ++run) REQUIRE_CUDA(work());
    REQUIRE_CUDA(cudaEventRecord(marks[0]));
    for (int run = 0; run < kRuns; ++run) {
        REQUIRE_CUDA(work());
        REQUIRE_CUDA(cudaEventRecord(marks[run + 1]));
    }
    REQUIRE_CUDA(cudaEventSynchronize(marks[kRuns]));
    float times[kRuns];
    for (int run = 0; run < kRuns; ++run) REQUIRE_CUDA(cudaEventElapsedTime(&times[run], marks[run], marks[run + 1]));
    for (cudaEvent_t mark : marks) REQUIRE_CUDA(cudaEventDestroy(mark));
    std::sort(times, times + kRuns);
    return times[kRuns / 2];
}

}  // namespace check
