// Checks the sum and the maximum.
#include "checks.h"
#include "operations.h"
#include "report.h"

namespace check {
namespace {

double reduce_on_cpu(const Reduction& reduction, const Floats& values, int64_t count) {
    double total = reduction.identity;
    for (int64_t i = 0; i < count; ++i) total = reduction.combine(total, values[i]);
    return total;
}

void expect_reduced(const Reduction& reduction, const std::string& what, const DeviceArray& x, double expected) {
    const DeviceArray result(1);
    REQUIRE_CUDA(reduction.run(x.size(), x, result, nullptr));
    expect_close(reduction.name + (", " + what), result.read(), {expected}, reduction.tolerance);
}

void check_reduced(const Reduction& reduction, const std::string& what, const Floats& values, int offset = 0) {
    expect_reduced(reduction, what, DeviceArray(values, offset), reduce_on_cpu(reduction, values, values.size()));
}

// Negative, so that a maximum that starts from 0 is caught and the sum does not cancel.
Floats negative_floats(int64_t n) { return random_floats(n, -2, -1); }

void check_planted_values(const Reduction& reduction) {
    constexpr int64_t kSize = 10007;
    for (float planted : {1.0f, NAN, INFINITY, -INFINITY}) {
        for (int64_t index : {int64_t{0}, kSize / 2, kSize - 1}) {
            Floats values = negative_floats(kSize);
            values[index] = planted;
            check_reduced(reduction, std::to_string(planted) + " at " + std::to_string(index), values);
        }
    }
}

void check_huge_reduction(const Reduction& reduction) {
    const std::string what = "past 2^31 elements";
    if (!fits_on_device(reduction.name + (" " + what), kHugeSize)) return;
    const Floats pattern = negative_floats(kPeriod);
    // Large enough to show in the sum too.
    constexpr float kLast = 1e8f;
    DeviceArray x(kHugeSize);
    x.fill(pattern);
    x.set(kHugeSize - 1, kLast);
    const double period_total = reduce_on_cpu(reduction, pattern, kPeriod);
    double expected = reduction.combine(reduce_on_cpu(reduction, pattern, (kHugeSize - 1) % kPeriod), kLast);
    for (int64_t i = 0; i < (kHugeSize - 1) / kPeriod; ++i) expected = reduction.combine(expected, period_total);
    expect_reduced(reduction, what, x, expected);
}

void time_reduction(const Reduction& reduction) {
    DeviceArray x(kTimedSize), result(1);
    x.fill(random_floats(kPeriod));
    report_time(std::string(reduction.name) + ", 2^26 elements",
                [&] { return reduction.run(kTimedSize, x, result, nullptr); });
}

}  // namespace

void check_reductions(Depth depth) {
    for (const Reduction& reduction : kReductions) {
        for (int64_t n : kVectorSizes) {
            check_reduced(reduction, "aligned, n = " + std::to_string(n), negative_floats(n));
            check_reduced(reduction, "unaligned, n = " + std::to_string(n), negative_floats(n), 1);
        }
        check_planted_values(reduction);
        if (depth == Depth::kQuick) continue;
        check_huge_reduction(reduction);
        time_reduction(reduction);
    }
}

}  // namespace check
