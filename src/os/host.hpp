// The conventions of the operating system that cudac runs on, as data.
#pragma once

#include "support/text.hpp"

namespace cudac::os {

struct Host {
    std::string_view platform;  ///< As --platform takes it.
    std::string_view name;
    std::string_view path_separators;
    bool has_drives = false;
    std::string_view list_separator;  ///< As in PATH.
    std::string_view program_suffix;
    bool can_trace = false;  ///< Without a trace of what the tools read, nothing can be cached.
    const char* temporary_variable = "";
    /// Where CUDA toolkits are installed. A pattern may start with a $VARIABLE or with $0, which is cudac's own prefix,
    /// and a name in it end in *.
    std::string_view toolkit_places;
    /// Past this, as `command_line` counts it, nvcc's arguments must travel in files.
    std::size_t longest_command = 0;
};

const Host& host();

/// Readies the standard streams and signals, and returns the program's arguments in UTF-8.
Words start_program(int count, char** arguments);

/// As one string, which a program takes apart into these words again.
std::string command_line(const Words& words);
/// The same, safe from this system's shell.
std::string command_line_to_paste(const Words& words);

/// The bytes that stand for this text in a file that nvcc reads; nothing if there are none.
std::optional<std::string> in_local_encoding(const std::string& text);

}  // namespace cudac::os
