#pragma once

#include "builder/recipe.hpp"

namespace cudac::builder {

/// Finds the libraries of a link, gives the shared ones run paths, and decides whether the device link is needed.
void settle_link(Preparation& preparation, const driver::Session& session);

}  // namespace cudac::builder
