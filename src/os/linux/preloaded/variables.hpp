// The preloaded library's own look at the environment, since its getenv would put the name in the trace.
#pragma once

#include <unistd.h>

#include <cstring>

namespace cudac::os {

inline const char* find_variable(const char* name) {
    const size_t length = strlen(name);
    for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=') return *entry + length + 1;
    }
    return nullptr;
}

}  // namespace cudac::os
