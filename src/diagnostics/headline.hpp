// Recognises the first line of a message from the front end, gcc, clang, MSVC, ptxas, nvlink, nvcc or a linker.
#pragma once

#include <optional>
#include <string_view>

#include "cudac/report.hpp"

namespace cudac::diagnostics {

using Diagnostic = Report::Diagnostic;

/// The severity is error, warning, note or remark.
std::optional<Diagnostic> read_headline(std::string_view line);

/// gcc's "k.cpp:5:12:   required from here", whose place is followed by spaces and no severity.
bool is_backtrace_step(std::string_view line);

/// Whether the line says where the next message arose: "In file included from", "In instantiation of".
bool introduces_message(std::string_view line);

/// How the line starts that the front end prints after its first warning.
constexpr std::string_view suppression_remark = "Remark: The warnings can be suppressed";

/// The front end and clang before 17 do not number their excerpts, so only the caret below shows them for what they
/// are.
bool is_caret_line(std::string_view line);
/// "   12 | text", or the line of markers below it.
bool is_numbered_excerpt(std::string_view line);

std::string without_colour(std::string_view text);

}  // namespace cudac::diagnostics
