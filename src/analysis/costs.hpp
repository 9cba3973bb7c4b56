// Where the time of one source's compile went, by nvcc's own trace.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace cudac::analysis {

struct HeaderCost {
    double ms = 0;                              ///< With the headers that it includes.
    std::map<std::string, double> by_includer;  ///< An empty name stands for the source.
};

struct TemplateCost {
    double ms = 0;  ///< With the templates that it instantiates. A recursion counts once.
    std::size_t instances = 0;
};

struct KernelCost {
    double cicc_ms = 0;
    double ptxas_ms = 0;

    [[nodiscard]] double ms() const { return cicc_ms + ptxas_ms; }
};

/// Each figure is the sum over the architectures.
struct SourceCosts {
    std::string source;
    double ms = 0;              ///< Of all its stages.
    double device_code_ms = 0;  ///< What would fall away with all its kernels.
    std::map<unsigned, double> by_architecture = {};
    std::map<std::string, HeaderCost> headers = {};
    std::vector<std::string> own_includes = {};  ///< The headers that the source itself includes, in order.
    std::map<std::string, TemplateCost> templates = {};
    std::map<std::string, KernelCost> kernels = {};  ///< By symbol.
};

}  // namespace cudac::analysis
