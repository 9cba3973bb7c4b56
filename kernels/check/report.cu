#include "report.h"

#include <cmath>

namespace check {
namespace {

struct Tally {
    int checks = 0, failures = 0;
    double largest_error = 0;
};

Tally group_tally, total_tally;
int left_out_count = 0;

double relative_error(const Floats& actual, const Doubles& expected) {
    if (actual.size() != expected.size()) return HUGE_VAL;
    double error = 0, scale = 0;
    for (size_t i = 0; i < actual.size(); ++i) {
        if (std::isfinite(actual[i]) && std::isfinite(expected[i])) {
            error = std::max(error, std::abs(actual[i] - expected[i]));
            scale = std::max(scale, std::abs(expected[i]));
        } else if (actual[i] != expected[i] && !(std::isnan(actual[i]) && std::isnan(expected[i]))) {
            return HUGE_VAL;
        }
    }
    return error == 0 ? 0 : error / scale;
}

}  // namespace

void expect(const std::string& what, bool passed) {
    for (Tally* tally : {&group_tally, &total_tally}) {
        ++tally->checks;
        if (!passed) ++tally->failures;
    }
    if (!passed) std::printf("FAILED %s\n", what.c_str());
}

void expect_close(const std::string& what, const Floats& actual, const Doubles& expected, double tolerance) {
    const double error = relative_error(actual, expected);
    group_tally.largest_error = std::max(group_tally.largest_error, error);
    char figures[64];
    std::snprintf(figures, sizeof(figures), ": error %.1e, tolerance %.1e", error, tolerance);
    expect(what + figures, error <= tolerance);
}

void finish_group(const char* name) {
    if (group_tally.checks == 0) return;
    std::printf("%s: %d of %d passed", name, group_tally.checks - group_tally.failures, group_tally.checks);
    if (group_tally.largest_error > 0) std::printf(", largest error %.1e", group_tally.largest_error);
    std::printf("\n");
    std::fflush(stdout);
    group_tally = {};
}

int finish_report() {
    std::printf("%d checks, %d failed", total_tally.checks, total_tally.failures);
    if (left_out_count > 0) std::printf(", %d cases left out for lack of memory", left_out_count);
    std::printf("\n");
    return total_tally.failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool fits_on_device(const std::string& what, int64_t floats) {
    constexpr size_t kMarginBytes = size_t{256} << 20;
    size_t free_bytes = 0, total_bytes = 0;
    REQUIRE_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    const size_t bytes = floats * sizeof(float) + kMarginBytes;
    if (bytes <= free_bytes) return true;
    std::printf("  left out: %s needs %zu MiB of device memory\n", what.c_str(), bytes >> 20);
    ++left_out_count;
    return false;
}

}  // namespace check
