#include "os/machine.hpp"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <limits>

#include "os/io.hpp"
#include "os/path.hpp"

namespace cudac::os {
namespace {

utsname system_names() {
    utsname names{};
    uname(&names);
    return names;
}

cpu_set_t affinity() {
    cpu_set_t set;
    CPU_ZERO(&set);
    sched_getaffinity(0, sizeof set, &set);
    return set;
}

/// The number after a name at the start of a line.
std::optional<std::uint64_t> named_number(std::string_view lines, std::string_view name) {
    const auto text = fmt::format("\n{}", lines);
    const auto value = between(text, fmt::format("\n{}", name), "\n");
    if (value.empty()) return std::nullopt;
    return leading_number(value);
}

std::optional<std::uint64_t> number_in(const std::string& file) { return to_number(trim(read_file_or_nothing(file))); }

/// This process's control group and those above it, in version 2 and in version 1 of the controller.
Words control_groups(const std::string& root, const std::string& controller) {
    Words directories;
    for (const auto& line : split(read_file_or_nothing(root + "/proc/self/cgroup"), "\n")) {
        const auto controllers = between(line, ":", ":");
        if (!controllers.empty() && !has(split(controllers, ","), controller)) continue;
        const auto mount = fmt::format("{}/sys/fs/cgroup{}", root, controllers.empty() ? "" : "/" + controller);
        for (auto group = line.substr(line.find(":/") + 1); group.size() > 1; group = path::parent(group)) {
            directories.push_back(mount + group);
        }
        directories.push_back(mount);
    }
    return directories;
}

}  // namespace

std::string host_name() { return system_names().nodename; }

std::string processor() { return system_names().machine; }

unsigned process_id() { return static_cast<unsigned>(getpid()); }

unsigned session_id() { return static_cast<unsigned>(getsid(0)); }

unsigned usable_cores(const std::string& root) {
    const auto set = affinity();
    auto cores = static_cast<std::uint64_t>(CPU_COUNT(&set) > 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN));
    for (const auto& group : control_groups(root, "cpu")) {
        auto limit = split(read_file_or_nothing(group + "/cpu.max"));
        if (limit.empty()) {
            limit = split(read_file_or_nothing(group + "/cpu.cfs_quota_us") +
                          read_file_or_nothing(group + "/cpu.cfs_period_us"));
        }
        if (limit.size() != 2) continue;
        const auto quota = to_number(limit[0]);
        const auto period = leading_number(limit[1]);
        if (quota && period > 0) cores = std::min(cores, (*quota + period - 1) / period);
    }
    return static_cast<unsigned>(std::max<std::uint64_t>(cores, 1));
}

Memory memory(const std::string& root) {
    constexpr std::uint64_t unlimited = std::uint64_t{1} << 52U;
    const auto machine = read_file_or_nothing(root + "/proc/meminfo");
    Memory memory{named_number(machine, "MemAvailable:").value_or(unlimited), 0, ""};
    memory.total_kb = named_number(machine, "MemTotal:").value_or(memory.available_kb);
    for (const auto& group : control_groups(root, "memory")) {
        auto limit = unlimited;
        // Past memory.high nothing is killed, but everything crawls.
        for (const auto* file : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"})
            limit = std::min(limit, number_in(group + file).value_or(unlimited));
        if (limit == unlimited) continue;
        auto used =
            number_in(group + "/memory.current").value_or(number_in(group + "/memory.usage_in_bytes").value_or(0));
        // The kernel drops cached files before it kills anything. Version 1 counts those of the groups below as
        // `total_`.
        const auto statistics = read_file_or_nothing(group + "/memory.stat");
        for (const std::string cached : {"inactive_file ", "active_file "})
            used -= std::min(
                used,
                named_number(statistics, "total_" + cached).value_or(named_number(statistics, cached).value_or(0)));
        memory.available_kb = std::min(memory.available_kb, (limit - std::min(limit, used)) / 1024);
        if (limit / 1024 >= memory.total_kb) continue;
        memory.total_kb = limit / 1024;
        memory.limit = fmt::format("{} {}", group, limit);
    }
    return memory;
}

std::uint64_t out_of_memory_kills() {
    return named_number(read_file_or_nothing("/proc/vmstat"), "oom_kill ").value_or(0);
}

std::string processor_identity() {
    const auto text = read_head("/proc/cpuinfo", 8192);
    std::string identity;
    for (const auto& line : split(text.substr(0, text.find("\n\n")), "\n")) {
        if (starts_with_any(
                line, {"vendor_id", "cpu family", "model", "stepping", "cache size", "flags", "Features", "CPU "})) {
            identity += line;
        }
    }
    return identity;
}

std::string affinity_identity() {
    const auto set = affinity();
    return digest_of({reinterpret_cast<const char*>(&set), sizeof set}).hex().substr(0, 12);
}

}  // namespace cudac::os
