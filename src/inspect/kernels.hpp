// The kernels in a file's device code, and choosing among them by name.
#pragma once

#include <vector>

#include "cudac/report.hpp"
#include "inspect/images.hpp"
#include "launch/resources.hpp"

namespace cudac::inspect {

struct FoundKernel {
    Report::Kernel figures;  ///< For PTX, only the name and the architecture.
    std::string symbol;
    std::size_t image = 0;  ///< Counts the file's images of this kind.
    launch::LaunchBounds bounds = {};
};

/// Each once for each architecture. A program keeps the code from before its device link too, and that is left out.
std::vector<FoundKernel> find_kernels(std::string_view file, ImageKind kind);

/// Those with exactly this name, symbol or tag, or else with this name but for namespaces, template arguments and
/// parameters, or else with the text anywhere in their name.
std::vector<FoundKernel> matching(const std::vector<FoundKernel>& kernels, const std::string& text);

}  // namespace cudac::inspect
