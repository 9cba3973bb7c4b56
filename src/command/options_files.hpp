// Moves nvcc.exe's arguments into options files, for a command line that is too long for Windows.
#pragma once

#include <functional>

#include "support/text.hpp"

namespace cudac::command {

/// The text in the encoding that nvcc reads files in; nothing if that lacks one of its characters.
using Encode = std::function<std::optional<std::string>(const std::string& text)>;
/// Writes a new file, and returns its path.
using WriteFile = std::function<std::string(const std::string& bytes)>;

/// What no file can carry stays on the command line, between the files, so that the order is kept.
Words with_options_files(const Words& argv, const Encode& encode, const WriteFile& write);

}  // namespace cudac::command
