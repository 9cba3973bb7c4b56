#pragma once

#include "report/summary.hpp"

namespace cudac::report {

struct Bar {
    const Report::Stage* stage;
    double start_ms;  ///< Since the first call began.
    std::size_t lane;
};

/// The longest of the stages that took any time, in order of their start, each in the first lane that is free.
std::vector<Bar> lay_out_stages(const Reports& reports, std::size_t most);

}  // namespace cudac::report
