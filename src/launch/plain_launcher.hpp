#pragma once

#include "launch/dispatcher.hpp"
#include "launch/run.hpp"

namespace cudac::launch {

/// The run of a stage that starts from no snapshot: by cudac itself, by a process here, or on another machine.
std::unique_ptr<Run> make_plain_run(const Site& site, Attempt& attempt, Dispatcher& dispatcher);

}  // namespace cudac::launch
