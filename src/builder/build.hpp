#pragma once

#include "cudac/cudac.hpp"
#include "driver/session.hpp"

namespace cudac::builder {

struct Built {
    Report report;
    std::string output;       ///< Where the first output is, or was to go; empty if that is not known.
    config::Values settings;  ///< All empty if they could not be read.
};

/// Throws only Interrupted. driver::Invocation explains the last parameter.
Built build(const Request& request, const driver::Listener& listener, bool only_reads_device_code = false);

}  // namespace cudac::builder
