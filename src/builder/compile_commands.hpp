#pragma once

#include "builder/recipe.hpp"

namespace cudac::builder {

/// Enters the sources in a compile_commands.json. The commands are clang's, since clangd knows none of nvcc's flags.
void add_compile_commands(const Request& request, const Preparation& preparation, flags::Groups groups);

}  // namespace cudac::builder
