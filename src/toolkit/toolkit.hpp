// Finds the CUDA toolkit, and the libraries in it, by looking at the disk alone.
#pragma once

#include <string>

#include "config/settings.hpp"

namespace cudac::toolkit {

struct Toolkit {
    std::string nvcc;
    std::string root;
    std::string found_by;

    /// Those that exist, without the stubs.
    [[nodiscard]] Words library_dirs() const;
    /// The one that nvcc searches by itself.
    [[nodiscard]] std::string own_library_dir() const;
};

/// Lists the nvccs that cudac processes above this one have called, so that wrappers cannot go round in a circle.
constexpr const char* called_variable = "CUDAC_CALLED";

/// By cuda.root or CUDA_ROOT, CUDA_HOME, CUDA_PATH, PATH, then the usual places. A toolkit that is named must be
/// there: another is never used in its place. Throws, with the places tried, if there is none.
Toolkit find_toolkit(const config::Settings& settings, const os::Environment& environment);

/// What the word `nvcc` would run were cudac not in its way; failing that, as `find_toolkit`.
std::string find_nvcc_for_drop_in(const config::Settings& settings, const os::Environment& environment);

/// True of cudac itself under any name.
bool is_cudac(const std::string& program);

/// Every toolkit on PATH or in a usual place.
std::vector<Toolkit> installed_toolkits(const os::Environment& environment);

}  // namespace cudac::toolkit
