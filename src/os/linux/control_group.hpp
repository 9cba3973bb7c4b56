// A control group's memory, in either version of the controller. Waiting compilers use this too, so it must not
// allocate.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace cudac::os {

constexpr std::uint64_t unlimited_memory = std::uint64_t{1} << 52U;

/// The number after `name` at the start of a line, or after nothing if `name` is empty.
inline std::uint64_t number_after(const char* lines, const char* name, std::uint64_t otherwise) {
    const char* at = lines;
    while (strncmp(at, name, strlen(name)) != 0) {
        if ((at = strchr(at, '\n')) == nullptr) return otherwise;
        ++at;
    }
    at += strlen(name);
    at += strspn(at, " \t");
    if (*at < '0' || *at > '9') return otherwise;
    std::uint64_t number = 0;
    for (; *at >= '0' && *at <= '9'; ++at) number = number * 10 + static_cast<std::uint64_t>(*at - '0');
    return number;
}

struct GroupMemory {
    std::uint64_t limit = unlimited_memory;
    std::uint64_t available = unlimited_memory;
};

/// `read` gives the text of one of the group's files, which need last only until its next call.
template <typename Read>
GroupMemory read_group_memory(const Read& read) {
    auto limit = unlimited_memory;
    // Past memory.high nothing is killed, but everything crawls.
    for (const auto* file : {"memory.max", "memory.high", "memory.limit_in_bytes"})
        limit = std::min(limit, number_after(read(file), "", unlimited_memory));
    if (limit == unlimited_memory) return {};
    auto used = number_after(read("memory.usage_in_bytes"), "", 0);
    used = number_after(read("memory.current"), "", used);
    // The kernel drops cached files, and its own records of them, before it kills anything. Version 1 counts those of
    // the groups below as `total_`.
    const char* statistics = read("memory.stat");
    const auto reclaimable =
        number_after(statistics, "total_inactive_file ", number_after(statistics, "inactive_file ", 0)) +
        number_after(statistics, "total_active_file ", number_after(statistics, "active_file ", 0)) +
        number_after(statistics, "slab_reclaimable ", 0);
    used -= std::min(used, reclaimable);
    return {limit, limit - std::min(limit, used)};
}

}  // namespace cudac::os
