// The kernels of a whole build, and the limits that CI may set on them.
#pragma once

#include <optional>
#include <vector>

#include "report/reports.hpp"

namespace cudac::report {

/// Each kernel once for each architecture. Where an output was built again, only its last build counts, and a device
/// link's figures replace those from before it. Kernels that share a name stay apart only if their figures differ.
std::vector<Report::Kernel> kernels_of(const Reports& reports);

struct KernelChange {
    Report::Kernel kernel;      ///< As it is now.
    std::string_view resource;  ///< The name of its field in the report.
    std::uint64_t before = 0;
    std::uint64_t after = 0;
};

/// Of the kernels that are in both lists, in the order of `after`.
std::vector<KernelChange> changes_between(const std::vector<Report::Kernel>& before,
                                          const std::vector<Report::Kernel>& after);

bool have_common_kernel(const Reports& before, const Reports& after);

struct Gates {
    std::optional<unsigned> max_registers;
    bool fail_on_spill = false;

    [[nodiscard]] bool is_set() const { return max_registers || fail_on_spill; }
};

/// An error for each kernel that is past a limit, and a warning for each whose figures are not final.
std::vector<Report::Diagnostic> check_gates(const std::vector<Report::Kernel>& kernels, const Gates& gates);
/// Also an error wherever the reports may not show every kernel, since a gate must not pass for want of data.
std::vector<Report::Diagnostic> check_gates(const Reports& reports, const Gates& gates);

bool has_error(const std::vector<Report::Diagnostic>& diagnostics);

}  // namespace cudac::report
