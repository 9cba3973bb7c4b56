// What the help, the man page and the completions say of each command, besides its options.
#pragma once

#include <span>
#include <string_view>

namespace cudac::cli {

struct CommandText {
    std::string_view name;
    std::string_view summary;
    std::string_view usage;     ///< What follows the command's name. Further forms have a line each.
    std::string_view examples;  ///< One a line.
    std::string_view notes = {};
};

std::span<const CommandText> command_table();

}  // namespace cudac::cli
