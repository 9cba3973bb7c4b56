// What came of one nvcc call, however it was carried out.
#pragma once

#include "cudac/report.hpp"
#include "os/process.hpp"

namespace cudac::driver {

struct Compiled {
    struct Stage {
        Report::Stage record;
        os::Exit exit;
    };

    int exit_code = 0;         ///< nvcc's.
    bool was_refused = false;  ///< nvcc would not even list its stages.
    std::string warnings;      ///< nvcc's own.
    /// In nvcc's order. Only those up to the failure have output, as with nvcc.
    std::vector<Stage> stages;
    std::vector<Report::Output> outputs;
    std::string version;
    std::string host_compiler;
    Words architectures;
    Report::Cache cache;
    std::optional<std::string> fallback;
    bool needs_real_output_name = false;
    Words troubles;  ///< With the shared cache or the launcher, which the build went on without.
};

}  // namespace cudac::driver
