// Signs, once a plan has run, that the tools did something which the stage list did not tell of.
#pragma once

#include "execute/scheduler.hpp"

namespace cudac::execute {

/// Throws NotUnderstood, so that the call goes to nvcc whole.
void refuse_surprises(const Workshop& workshop, const Execution& execution);

}  // namespace cudac::execute
