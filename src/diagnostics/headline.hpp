// Recognises the first line of a message from the front end, gcc, clang, MSVC, ptxas, nvlink, nvcc or a linker.
#pragma once

#include <optional>
#include <string_view>

#include "cudac/report.hpp"

namespace cudac::diagnostics {

using Diagnostic = Report::Diagnostic;

/// The severity is error, warning, note or remark.
std::optional<Diagnostic> read_headline(std::string_view line);

/// Whether the line says where the next message arose: "In file included from", "In instantiation of".
bool introduces_message(std::string_view line);

std::string without_colour(std::string_view text);

}  // namespace cudac::diagnostics
