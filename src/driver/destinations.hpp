// Which places an output may be written to, and how.
#pragma once

#include "driver/invocation.hpp"

namespace cudac::driver {

/// Such as `-`, /dev/stdout or a pipe, whatever file that leads to.
bool names_stream(const std::string& file);

/// The first of the files for which renaming a new file onto it would not do what nvcc does.
std::optional<std::string> first_irreplaceable(const Invocation& invocation, const Words& files);

/// These go by the file's name.
bool is_source(std::string_view file);
bool is_source_or_header(std::string_view file);

/// Throws UsageError if a file could not be written, or would replace a source.
void require_writable(const Words& files, const Words& sources);

}  // namespace cudac::driver
