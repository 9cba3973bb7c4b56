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
std::optional<std::uint64_t> named_number(const std::string& file, std::string_view name) {
    const auto text = fmt::format("\n{}", read_file_or_nothing(file));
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

std::uint64_t available_memory_kb(const std::string& root) {
    auto available =
        named_number(root + "/proc/meminfo", "MemAvailable:").value_or(std::numeric_limits<std::uint64_t>::max());
    for (const auto& group : control_groups(root, "memory")) {
        auto limit = number_in(group + "/memory.max");
        if (!limit) limit = number_in(group + "/memory.limit_in_bytes");
        if (!limit) continue;
        auto used =
            number_in(group + "/memory.current").value_or(number_in(group + "/memory.usage_in_bytes").value_or(0));
        // The kernel drops cached files before it kills anything.
        for (const auto* cached : {"inactive_file ", "active_file "}) {
            used -= std::min(used, named_number(group + "/memory.stat", cached).value_or(0));
        }
        available = std::min(available, (*limit - std::min(*limit, used)) / 1024);
    }
    return available;
}

std::uint64_t out_of_memory_kills() { return named_number("/proc/vmstat", "oom_kill ").value_or(0); }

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
