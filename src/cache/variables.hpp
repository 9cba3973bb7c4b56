// Which environment variables a result depends on.
#pragma once

#include "cache/dependencies.hpp"
#include "os/environment.hpp"

namespace cudac::cache {

/// Nothing if the variable is not set.
std::optional<Digest> digest_of_variable(const os::Environment& environment, const std::string& name);
/// Without the variables that differ from one call to the next, whatever the user does.
Digest digest_of_environment(const os::Environment& environment);

/// For a variable that a program asked for by name.
void add_variable(Dependencies& dependencies, const os::Environment& environment, const std::string& name);

/// A shell copies the whole environment, so no trace shows what a script uses of it. That is read from the script's
/// text. A script that works out the names as it runs depends on the whole environment.
void add_script_variables(Dependencies& dependencies, const os::Environment& environment, std::string_view text);

/// True of programs that copy the whole environment, and whose use of it cannot be read from a script.
bool may_use_any_variable(std::string_view program_name);
bool is_shell(std::string_view program_name);

}  // namespace cudac::cache
