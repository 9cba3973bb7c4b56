#include "os/build_origin.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "os/files.hpp"
#include "os/io.hpp"

namespace cudac::os {

BuildOrigin origin_among_ancestors() {
    constexpr std::size_t longest_status = 512;
    // Counted from the field after the name.
    constexpr std::size_t parent_field = 1;
    constexpr std::size_t start_time_field = 19;
    BuildOrigin origin;
    std::string outermost;
    for (auto process = fmt::to_string(::getppid()); process != "0";) {
        const auto status = read_head(fmt::format("/proc/{}/stat", process), longest_status);
        const auto name = between(status, "(", ")");
        const bool is_build_tool =
            is_one_of(name, {"make", "gmake", "ninja", "ninja-build", "samu", "cmake", "meson", "cargo", "scons"});
        if (!is_build_tool && !is_one_of(name, {"sh", "dash", "bash", "ccache", "build-script-bu"})) break;
        const auto fields = split(std::string_view(status).substr(status.rfind(')') + 1));
        if (fields.size() <= start_time_field) break;
        if (is_build_tool) {
            outermost = process;
            origin.id = fmt::format("{} {}", process, fields[start_time_field]);
        }
        process = fields[parent_field];
    }
    if (!outermost.empty()) origin.directory = link_target(fmt::format("/proc/{}/cwd", outermost));
    return origin;
}

std::vector<Words> commands_of_ancestors() {
    std::vector<Words> commands;
    for (auto process = static_cast<std::uint64_t>(::getppid()); process != 0;) {
        commands.push_back(split(read_file_or_nothing(fmt::format("/proc/{}/cmdline", process)), {"\0", 1}));
        process =
            leading_number(between(read_file_or_nothing(fmt::format("/proc/{}/status", process)), "\nPPid:", "\n"));
    }
    return commands;
}

}  // namespace cudac::os
