// Compares two listings of one kernel, in PTX or SASS.
//
// A small edit renumbers most registers and labels, so a plain diff shows nearly every line. Here the lines are first
// matched with their registers and labels left out. That alone would hide a change such as a - b to b - a. So the
// matched lines are then read in order, noting which new register each old one has become where it is written. A line
// that reads other registers than those counts as changed.
#pragma once

#include <map>

#include "os/environment.hpp"

namespace cudac::inspect {

/// The instructions and labels of a listing, without addresses, comments and declarations.
Words instructions_in(std::string_view listing, const std::string& symbol);

/// By the first part of the opcode, such as `ld.global` or FFMA.
std::map<std::string, std::size_t> count_by_kind(const Words& instructions);

/// In the unified format; empty if nothing but numbering has changed. It needs the program `diff`.
std::string diff_of(const Words& before, const Words& after, const os::Environment& environment);

}  // namespace cudac::inspect
