// Tells a user whose second checkout misses which setting would have let it use the first one's results.
#pragma once

#include "engine/graph_context.hpp"

namespace cudac::engine {

/// Notes where the unit's source is being built. If the same text was last built elsewhere, with the same flags but for
/// their paths, it returns the words that say so and name the setting; otherwise nothing.
std::string sharing_hint(GraphContext& context, std::size_t unit, const std::vector<std::size_t>& stages);

}  // namespace cudac::engine
