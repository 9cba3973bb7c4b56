#pragma once

#include <unistd.h>

#include "os/files.hpp"

namespace cudac::os {

/// For a fork that runs no other program. glibc has closefrom only from 2.34 on.
inline void close_descriptors_from(int first) {
    for (const auto& name : list_directory("/proc/self/fd")) {
        if (const auto number = static_cast<int>(leading_number(name)); number >= first) ::close(number);
    }
}

}  // namespace cudac::os
