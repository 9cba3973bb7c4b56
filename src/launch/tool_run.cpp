#include "launch/tool_run.hpp"

#include "os/path.hpp"
#include "plan/argument.hpp"

namespace cudac::launch {

ToolRun::ToolRun(Workspace& workspace, os::Launch launch, bool is_traced)
    : workspace_(workspace), launch_(std::move(launch)) {
    if (is_traced) log_ = workspace.start_trace(launch_);
}

const os::Trace& ToolRun::trace() {
    if (log_) trace_ = os::collect_trace(*std::exchange(log_, std::nullopt));
    os::add_uses(trace_, std::exchange(skipped_, {}));
    return trace_;
}

os::Trace ToolRun::trace_so_far() const {
    auto so_far = os::read_trace(log_.value());
    os::add_uses(so_far, skipped_);
    return so_far;
}

Words ToolRun::inputs() {
    Words paths(trace().absent.begin(), trace().absent.end());
    for (const auto& [path, stamp] : trace().read) paths.push_back(path);
    std::erase_if(paths,
                  [&](const std::string& path) { return workspace_.file_at(path) || trace_.written.contains(path); });
    return paths;
}

cache::Dependencies ToolRun::dependencies(cache::DependencyTracker& tracker,
                                          const std::function<bool(const std::string&)>& may_write,
                                          cache::Sensitivity sensitivity) {
    for (const auto& path : trace().written) {
        const auto file = workspace_.file_at(path);
        if (file && !path::is_within(*file, plan::temporary_folder) && !may_write(*file) &&
            os::name_exists(workspace_.path_of(*file))) {
            throw cache::Uncacheable("a tool wrote " + *file);
        }
    }
    return tracker.observe(trace(), launch_.environment, sensitivity,
                           [&](const std::string& path) { return workspace_.file_at(path).has_value(); });
}

}  // namespace cudac::launch
