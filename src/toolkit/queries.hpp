// What only running a program can tell.
#pragma once

#include <compare>
#include <functional>
#include <string>

#include "os/process.hpp"
#include "toolkit/toolkit.hpp"

namespace cudac::toolkit {

/// Runs a command, or recalls what it printed.
using Ask = std::function<os::Exit(const Words& argv)>;

struct Version {
    unsigned major = 0;
    unsigned minor = 0;

    auto operator<=>(const Version&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it
    [[nodiscard]] std::string text() const { return fmt::format("{}.{}", major, minor); }
};

/// From "13.0" or "13.0.88".
Version read_version(std::string_view text);

/// For an nvcc that is a wrapper, such as a script in /usr/local/bin: the root of the toolkit that it calls.
/// The wrapper stays the program to run, since it may add flags.
Toolkit seen_through_wrapper(Toolkit found, const Ask& ask);

Version nvcc_version(const std::string& nvcc, const Ask& ask);
/// "sm_75" and so on, the oldest first.
Words supported_architectures(const std::string& nvcc, const Ask& ask);

struct Python {
    std::string suffix;  ///< ".cpython-311-x86_64-linux-gnu.so".
    Words include_dirs;
    std::string library_dir;
    std::string library;  ///< Only Windows links against it.
    bool has_numpy = false;
};

Python describe_python(const std::string& interpreter, const Ask& ask);

}  // namespace cudac::toolkit
