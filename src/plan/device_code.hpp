// nvcc -fatbin and -ptx give cicc another command than -c does, so their results never meet in the cache. A caller who
// only reads the device code gets it from the stages of an object instead, which a build may have run already.
#pragma once

#include "plan/graph.hpp"

namespace cudac::plan {

/// Cuts the graph of one object short, so that it delivers its PTX, for Role::ptx, or else its fatbin. Throws
/// NotUnderstood unless there is exactly one.
void keep_device_code(Graph& graph, Role product);

}  // namespace cudac::plan
