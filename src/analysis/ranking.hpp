// The headers, templates and kernels of some sources, each summed over them all, and the dearest first.
#pragma once

#include "analysis/costs.hpp"
#include "support/text.hpp"

namespace cudac::analysis {

struct RankedHeader {
    std::string name;
    double ms = 0;
    std::size_t sources = 0;
    Words included_by = {};  ///< The includer through which it costs most comes first.
};

struct RankedTemplate {
    std::string name;
    double ms = 0;
    std::size_t instances = 0;
};

/// One kernel, or all the instances of one kernel template.
struct RankedKernel {
    std::string name;
    double ms = 0;
    KernelCost cost = {};
    std::size_t instances = 0;
    std::string source = {};  ///< The one in which it costs most.
    /// With its share of the work that the trace does not put down to any kernel, such as parsing PTX.
    double whole_ms = 0;
};

struct Ranking {
    std::vector<RankedHeader> headers;
    std::vector<RankedTemplate> templates;
    std::vector<RankedKernel> kernels;
};

Ranking rank(const std::vector<SourceCosts>& sources);

/// nvcc includes these before the source's first line.
bool is_forced_header(std::string_view path);

}  // namespace cudac::analysis
