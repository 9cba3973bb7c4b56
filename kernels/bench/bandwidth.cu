// The bandwidth of the element-wise operations and reductions, against a device-to-device copy.
#include "../check/operations.h"
#include "../check/timing.h"
#include "benchmarks.h"

namespace bench {
namespace {

// 1 GiB an array, far more than any cache holds.
constexpr int64_t kElements = int64_t{1} << 28;
constexpr double kLeastShareOfCopy = 0.85;

// `accesses` counts the reads and writes per element.
template <typename Work>
double gigabytes_per_second(int accesses, Work work) {
    return accesses * kElements * sizeof(float) / check::median_ms(work) / 1e6;
}

}  // namespace

bool compare_with_copy() {
    // One spare element, for the unaligned runs.
    check::DeviceArray a(kElements + 1), b(kElements + 1), y(kElements + 1);
    for (check::DeviceArray* array : {&a, &b, &y}) array->fill(check::random_floats(check::kPeriod, -4, 4));
    const double copy = gigabytes_per_second(
        2, [&] { return cudaMemcpyAsync(y, a, kElements * sizeof(float), cudaMemcpyDeviceToDevice); });
    std::printf("\n%-13s %8s %8s %10s\n%-13s %8.0f\n", "2^28 elements", "GB/s", "of copy", "unaligned", "copy", copy);

    bool all_met = true;
    const auto print_row = [&](const char* name, int accesses, auto run_at_offset) {
        const double aligned = gigabytes_per_second(accesses, [&] { return run_at_offset(0); });
        const double unaligned = gigabytes_per_second(accesses, [&] { return run_at_offset(1); });
        const bool met = aligned >= kLeastShareOfCopy * copy;
        std::printf("%-13s %8.0f %7.0f%% %9.0f%%%s\n", name, aligned, 100 * aligned / copy, 100 * unaligned / copy,
                    met ? "" : "  MISSED");
        all_met = all_met && met;
    };
    for (const check::Elementwise& operation : check::kElementwise) {
        print_row(operation.name, operation.accesses,
                  [&](int offset) { return operation.run(kElements, a + offset, b + offset, y + offset, nullptr); });
    }
    for (const check::Reduction& reduction : check::kReductions) {
        print_row(reduction.name, 1, [&](int offset) { return reduction.run(kElements, a + offset, y, nullptr); });
    }
    return all_met;
}

}  // namespace bench
