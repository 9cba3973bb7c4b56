// Compilers put the working directory into debug data, and cicc has no option to stop that. Under cache.relocate the
// tools are told that it is ".", so that what they write holds in any checkout.
#include <cstring>

#include "os/linux/preloaded/aliases.hpp"
#include "os/linux/preloaded/trace_log.hpp"
#include "os/linux/preloaded/variables.hpp"

using cudac::os::tracing::next;

namespace {

bool is_hidden() { return cudac::os::find_variable(cudac::os::hidden_directory_variable) != nullptr; }

/// `found` is the C library's answer, and so has room for a dot.
char* shown(char* found) {
    return found != nullptr && is_hidden() ? static_cast<char*>(memcpy(found, ".", 2))
                                           : cudac::os::tracing::with_stable_names(found);
}

}  // namespace

WRAP(char*, getcwd, (char* out, size_t size)) { return shown(REAL(getcwd)(out, size)); }
WRAP(char*, __getcwd_chk, (char* out, size_t size, size_t room)) { return shown(REAL(__getcwd_chk)(out, size, room)); }
