#include "launch/own_trouble.hpp"

#include <system_error>

#include "os/file_system.hpp"

namespace cudac::launch {
namespace {

/// cudac runs more tools at once than nvcc does, and keeps more files, so it can run short where nvcc would not.
std::string shortage_named_in(std::string_view messages) {
    using enum std::errc;
    for (const auto error : {no_space_on_device, file_too_large, not_enough_memory, resource_unavailable_try_again,
                             too_many_files_open, too_many_files_open_in_system}) {
        if (auto text = std::make_error_code(error).message(); contains(messages, text)) return text;
    }
    return contains_any(messages, {"Disk quota exceeded", "Cannot fork"}) ? "a limit was reached" : "";
}

bool lost_scratch_directory(std::string_view messages) {
    while (!messages.empty()) {
        const auto line = take_line(messages);
        if (contains(line, plan::in_scratch("")) && contains_any(line, {"No such file", "no such file"})) return true;
    }
    return false;
}

}  // namespace

std::string find_own_trouble(const plan::Stage& stage, const StageResult& result, const os::Trace& trace,
                             const Workspace& workspace) {
    constexpr std::uint64_t least_room = 256U << 10U;
    const auto& name = stage.kind->name;
    const auto& messages = result.exit.err;
    // fatbinary, for one, exits with 0 after a write has failed.
    if (trace.has_failed_write || os::free_bytes(workspace.directory()) < least_room)
        return fmt::format("{} may have left a cut file, since the scratch directory is full", name);
    if (os::complains_of_tracer(messages)) return fmt::format("{} cannot load the tracer", stage.tool);
    if (result.status != Status::failed) return "";
    if (lost_scratch_directory(messages))
        return "a tool cannot reach the scratch directory, perhaps since a wrapper closes its files";
    if (const auto shortage = shortage_named_in(messages); !shortage.empty())
        return fmt::format("{} failed: {}", name, shortage);
    // A tool's wrapper may reject a command that a shortcut changed. Blame the shortcut unless there is a compile
    // error, which nvcc would report too.
    if (!stage.shortcuts.empty() && result.exit.signal == 0 && !contains_any(messages, {": error", ": fatal error"}))
        return fmt::format("{} failed under the shortcut {}", name, stage.shortcuts[0]);
    return "";
}

}  // namespace cudac::launch
