// Compares results, and counts what passed and failed.
#pragma once

#include <string>

#include "timing.h"

namespace check {

void expect(const std::string& what, bool passed);

// Passes if no element is further off than `tolerance` times the largest finite expected magnitude. Infinities and
// NaN must match.
void expect_close(const std::string& what, const Floats& actual, const Doubles& expected, double tolerance);

// Prints a line on the checks since the previous group, if there were any.
void finish_group(const char* name);

// Prints the totals and returns the exit code.
int finish_report();

template <typename Work>
void report_time(const std::string& what, Work work) {
    std::printf("  %-48s %8.3f ms\n", what.c_str(), median_ms(work));
}

// Whether that many floats fit on the device; if not, it reports `what` as left out.
bool fits_on_device(const std::string& what, int64_t floats);

}  // namespace check
