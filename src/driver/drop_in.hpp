// `cudac nvcc`, which stands in nvcc's place: it has nvcc's outputs, messages and exit code.
#pragma once

#include <optional>

#include "support/text.hpp"

namespace cudac::driver {

/// The compiler's command line, if that is what cudac's own arguments are. `argv` starts with cudac's name.
/// Other launchers before nvcc, such as a second cudac or ccache, are left out.
std::optional<Words> find_compiler_command(const Words& argv);

/// The command starts with the compiler's path, or a name to look for.
int run_drop_in(const Words& command);

}  // namespace cudac::driver
