// Looks for keys in boto3's order. The one departure is that an instance's metadata address is asked only if the user
// says so, since on a machine that is no instance that would cost every build a time-out.
#pragma once

#include "aws/key_sources.hpp"

namespace cudac::aws {

/// Anonymous ones if nothing offers any. Throws Failure if something does, and then gives none.
Keys find_keys(const Profiles& profiles, const World& world);

}  // namespace cudac::aws
