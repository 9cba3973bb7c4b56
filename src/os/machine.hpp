// What this machine is, and what it has free.
#pragma once

#include <cstdint>
#include <string>

#include "support/text.hpp"

namespace cudac::os {

std::string host_name();
/// "x86_64".
std::string processor();
unsigned process_id();
/// The same for all that one terminal or CI job has started.
unsigned session_id();

/// `root` is where /proc and /sys stand.
unsigned usable_cores(const std::string& root = "");

struct Memory {
    std::uint64_t available_kb = 0;  ///< The less of what the machine has free and what the control groups allow.
    std::uint64_t total_kb = 0;      ///< Likewise.
    std::string limit = {};          ///< Differs between control groups that set that total. Empty if none does.
    Words groups = {};               ///< The directories of the control groups that set a limit.
};
Memory memory(const std::string& root = "");

/// Of a transparent huge page; 0 if the kernel has none.
std::uint64_t huge_page_bytes();

/// How many processes the kernel has killed for memory since it started.
std::uint64_t out_of_memory_kills();

/// Differs wherever -march=native does.
std::string processor_identity();
/// Differs between sets of usable processors.
std::string affinity_identity();

}  // namespace cudac::os
