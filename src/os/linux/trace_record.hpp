// What the tracing library writes and cudac reads: a header, then `length` bytes of path or name.
#pragma once

#include <cstdint>

namespace cudac::os {

constexpr const char* trace_variable = "CUDAC_TRACE_FILE";
/// In GLIBC_TUNABLES, it also turns on preloaded/huge_pages.cpp.
constexpr const char* huge_pages_tunable = "glibc.malloc.hugetlb=1";

enum class TraceEvent : std::uint32_t {
    started,        ///< A traced program began.
    launching,      ///< A program is about to be run; a `started` must follow.
    launch_failed,  ///< Cancels a `launching`.
    read,
    resolved,  ///< Its links were followed, perhaps to read it by another name.
    written,
    absent,
    probed,  ///< Only its existence was asked for.
    listed,
    variable,
    clock,
    untraceable,  ///< The text says what the program did.
};

struct TraceRecord {
    TraceEvent event;
    std::uint32_t length;
    // The file as it was when it was opened.
    std::uint64_t device;
    std::uint64_t inode;
    std::uint64_t size;
    std::int64_t modified_ns;
    std::int64_t changed_ns;
};

}  // namespace cudac::os
