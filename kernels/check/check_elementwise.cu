// Checks the element-wise operations.
#include "checks.h"
#include "operations.h"
#include "periodic.h"
#include "report.h"

namespace check {
namespace {

struct ElementwiseData {
    Floats a, b, y;

    static ElementwiseData random(int64_t n) {
        return {random_floats(n, -8, 8), random_floats(n, -8, 8), random_floats(n, -8, 8)};
    }

    Doubles result_of(const Elementwise& operation) const {
        Doubles expected(y.size());
        for (size_t i = 0; i < y.size(); ++i) expected[i] = operation.reference(a[i], b[i], y[i]);
        return expected;
    }

    void expect_result(const Elementwise& operation, const std::string& what, const DeviceArray& result) const {
        expect_close(operation.name + (", " + what), result.read(), result_of(operation), kElementwiseTolerance);
    }
};

// Each array gets another misalignment from a non-zero `offset`.
void check_values(const Elementwise& operation, const std::string& what, const ElementwiseData& data, int offset) {
    const DeviceArray a(data.a, offset), b(data.b, 2 * offset), y(data.y, 3 * offset);
    REQUIRE_CUDA(operation.run(y.size(), a, b, y, nullptr));
    data.expect_result(operation, what, y);
}

void check_in_place(const Elementwise& operation) {
    const Floats values = random_floats(5001);
    const DeviceArray y(values);
    REQUIRE_CUDA(operation.run(y.size(), y, y, y, nullptr));
    ElementwiseData{values, values, values}.expect_result(operation, "in place", y);
}

void check_huge_elementwise(const Elementwise& operation) {
    const std::string what = std::string(operation.name) + ", past 2^31 elements";
    if (!fits_on_device(what, 3 * kHugeSize)) return;
    const ElementwiseData data = ElementwiseData::random(kPeriod);
    DeviceArray a(kHugeSize), b(kHugeSize), y(kHugeSize);
    a.fill(data.a);
    b.fill(data.b);
    y.fill(data.y);
    REQUIRE_CUDA(operation.run(kHugeSize, a, b, y, nullptr));
    expect_periodic(what, y, data.result_of(operation), kElementwiseTolerance);
}

void time_elementwise(const Elementwise& operation) {
    DeviceArray a(kTimedSize), b(kTimedSize), y(kTimedSize);
    for (DeviceArray* array : {&a, &b, &y}) array->fill(random_floats(kPeriod));
    report_time(std::string(operation.name) + ", 2^26 elements",
                [&] { return operation.run(kTimedSize, a, b, y, nullptr); });
}

}  // namespace

void check_elementwise(Depth depth) {
    const Floats extremes = {NAN, INFINITY, -INFINITY, 0, -0.0f, 100, -100, 1e-40f};
    for (const Elementwise& operation : kElementwise) {
        for (int64_t n : kVectorSizes) {
            check_values(operation, "aligned, n = " + std::to_string(n), ElementwiseData::random(n), 0);
            check_values(operation, "unaligned, n = " + std::to_string(n), ElementwiseData::random(n), 1);
        }
        check_values(operation, "extreme values", {extremes, extremes, Floats(extremes.size(), 1)}, 0);
        check_in_place(operation);
        if (depth == Depth::kQuick) continue;
        check_huge_elementwise(operation);
        time_elementwise(operation);
    }
}

}  // namespace check
