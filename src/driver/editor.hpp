#pragma once

#include "driver/recipe.hpp"

namespace cudac::driver {

/// Enters the sources in a compile_commands.json. The commands are clang's, since clangd knows none of nvcc's flags.
void add_compile_commands(const Request& request, const Preparation& preparation, const flags::Groups& groups);

}  // namespace cudac::driver
