#include "os/machine.hpp"

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <limits>

#include "os/io.hpp"
#include "os/linux/control_group.hpp"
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
    const auto machine = read_file_or_nothing(root + "/proc/meminfo");
    Memory memory{number_after(machine.c_str(), "MemAvailable:", unlimited_memory)};
    memory.total_kb = number_after(machine.c_str(), "MemTotal:", memory.available_kb);
    for (const auto& group : control_groups(root, "memory")) {
        std::string text;
        const auto [limit, available] = read_group_memory(
            [&](const char* file) { return (text = read_file_or_nothing(path::join(group, file))).c_str(); });
        if (limit == unlimited_memory) continue;
        memory.groups.push_back(group);
        memory.available_kb = std::min(memory.available_kb, available / 1024);
        if (limit / 1024 >= memory.total_kb) continue;
        memory.total_kb = limit / 1024;
        memory.limit = fmt::format("{} {}", group, limit);
    }
    return memory;
}

std::uint64_t huge_page_bytes() {
    return leading_number(read_file_or_nothing("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size"));
}

std::uint64_t out_of_memory_kills() {
    return number_after(read_file_or_nothing("/proc/vmstat").c_str(), "oom_kill ", 0);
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
