// What the tracing library writes and cudac reads: a header, then `length` bytes of path or name.
#pragma once

#include <cstdint>

namespace cudac::os {

constexpr const char* trace_variable = "CUDAC_TRACE_FILE";
/// If it is set, a traced tool is told that its working directory is ".".
constexpr const char* hidden_directory_variable = "CUDAC_TRACE_HIDES_DIRECTORY";
/// If it is set, a traced tool learns neither the size nor the date of a file that it names by a relative path.
constexpr const char* hidden_dates_variable = "CUDAC_TRACE_HIDES_DATES";
/// "/REAL/STABLE" for each alias. See os/folder_aliases.hpp.
constexpr const char* aliases_variable = "CUDAC_TRACE_ALIASES";

enum class TraceEvent : std::uint16_t {
    started,        ///< A traced program began. `device` and `inode` hold the inodes of its standard output and error.
    environment,    ///< One NAME=VALUE of the program that has just started. Only nvcc gives these.
    directory,      ///< Its working directory, likewise.
    launching,      ///< A program is about to be run; a `started` must follow.
    launch_failed,  ///< Cancels a `launching`.
    loaded,         ///< A program or a shared library.
    read,
    resolved,  ///< Its links were followed, or it was asked whether it is one.
    written,   ///< Or made, removed or changed in some other way.
    absent,
    probed,  ///< Only its status was asked for.
    denied,
    listed,
    variable,
    clock,
    native_tuning,
    changed_directory,
    failed_write,
    untraceable,  ///< The text says what the program did.
};

enum class ProgramKind : std::uint16_t {
    tool,
    script,  ///< A shell, or a tool that scripts ask about files.
    nvcc,
};

struct TraceRecord {
    TraceEvent event;
    ProgramKind program;
    std::uint32_t process;
    std::uint64_t length;
    // The file as it was when it was opened.
    std::uint64_t device;
    std::uint64_t inode;
    std::uint64_t size;
    std::int64_t modified_ns;
    std::int64_t changed_ns;
};

}  // namespace cudac::os
