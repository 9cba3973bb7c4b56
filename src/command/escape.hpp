// Gets literal text through nvcc, which cuts values at commas and then hands them to /bin/sh or cmd.exe.
#pragma once

#include "command/platform.hpp"
#include "flags/groups.hpp"

namespace cudac::command {

/// nvcc's arguments for the three groups, without the libraries. Throws UsageError for a value that no
/// spelling would protect from the shell.
flags::Items escaped_arguments(const flags::Groups& groups, const Platform& platform);

/// The -Xcompiler arguments that deliver exactly these words.
flags::Items host_arguments(const Words& words, const Platform& platform);

/// Whether nvcc would let this machine's shell change this file name, which it only puts in double quotes.
bool is_live_in_quotes(std::string_view file);

}  // namespace cudac::command
