// The tables that say why a build took its time: what it waited for, why it ran at all, and what it could not skip.
#pragma once

#include "report/summary.hpp"

namespace cudac::report {

/// From the call that ended last, back through the calls that ended just before each started. Empty for one call.
Table critical_path_of_build(const Reports& reports, std::size_t most_rows);
Table reasons_for_rebuilding(const Reports& reports, std::size_t most_rows);
Table missed_shortcuts(const Reports& reports, std::size_t most_rows);

}  // namespace cudac::report
