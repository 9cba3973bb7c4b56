// The man page and the shells' completions, made during the build from the parser and the table of settings.
#pragma once

#include "cli/commands.hpp"

namespace cudac::manual {

using Commands = std::vector<cli::CommandHelp>;

std::string man_page(const Commands& commands);
std::string bash_completion(const Commands& commands);
std::string zsh_completion(const Commands& commands);
std::string fish_completion(const Commands& commands);

}  // namespace cudac::manual
