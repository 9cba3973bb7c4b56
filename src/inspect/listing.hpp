// One kernel's code as text. Where the code has line data, the source's lines stand in it as comments.
#pragma once

#include <string>
#include <string_view>

#include "os/environment.hpp"

namespace cudac::inspect {

std::string ptx_listing(std::string_view ptx, const std::string& symbol);

/// From the toolkit's `bin` directory, or else from PATH. Throws Failure, with the ways to get it, if there is none.
std::string find_disassembler(const std::string& toolkit_root, const os::Environment& environment);

std::string sass_listing(std::string_view cubin, const std::string& symbol, const std::string& disassembler,
                         const os::Environment& environment);

}  // namespace cudac::inspect
