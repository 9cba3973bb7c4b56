// The memory that a tool can write and shares with no other process.
#pragma once

#include <cstring>

#include "os/linux/preloaded/trace_log.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays, performance-no-int-to-ptr)
namespace cudac::os {

inline char* take_address(const char*& text) {
    size_t number = 0;
    for (; *text != '-' && *text != ' '; ++text) number = number * 16 + (*text <= '9' ? *text - '0' : *text - 'a' + 10);
    ++text;
    return reinterpret_cast<char*>(number);
}

/// Calls `visit` with the start and the end of each. False if they cannot be listed.
inline bool for_each_private_mapping(void (*visit)(char*, const char*)) {
    static char maps[1U << 16U];
    if (!tracing::read_small_file("/proc/self/maps", maps, sizeof maps)) return false;
    for (const char* line = maps; *line != '\0'; line = strchr(line, '\n') + 1) {
        char* first = take_address(line);
        const char* end = take_address(line);
        if (strncmp(line, "rw-p", strlen("rw-p")) == 0) visit(first, end);
    }
    return true;
}

}  // namespace cudac::os
// NOLINTEND(modernize-avoid-c-arrays, performance-no-int-to-ptr)
