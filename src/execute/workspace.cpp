#include "execute/workspace.hpp"

#include "os/path.hpp"
#include "os/signals.hpp"
#include "plan/plan.hpp"

namespace cudac::execute {

os::Environment environment_for_children(const os::Environment& environment) {
    auto result = environment;
    std::erase_if(result.variables, [](const auto& entry) {
        return starts_with_any(entry.first, {"CUDAC_REMOTE_TOKEN", "CUDAC_REMOTE_USER"});
    });
    return result;
}

Workspace::Workspace(const os::Environment& environment)
    : directory_(environment.temporary_directory()),
      shared_(directory_.path()),
      environment_(environment_for_children(environment)) {
    os::make_directories(path_of(plan::temporary_folder));
    os::make_directories(path_of(plan::output_folder));
    // The tools' own temporary files then go with ours, however the tools end.
    environment_.variables["TMPDIR"] = plan::in_scratch(plan::temporary_folder);
    // A ccache in the host compiler's place would hide the compiler's reads behind its own.
    environment_.variables["CCACHE_DISABLE"] = "1";
}

std::string Workspace::path_of(std::string_view file) const { return path::join(directory_.path(), file); }

Words Workspace::paths_of(const Words& files) const {
    Words paths;
    for (const auto& file : files) paths.push_back(path_of(file));
    return paths;
}

cache::StoredFile Workspace::describe(const std::string& file) {
    {
        const std::lock_guard lock(mutex_);
        if (const auto found = described_.find(file); found != described_.end()) return found->second;
    }
    const auto status = os::status(path_of(file));
    const cache::StoredFile description{os::digest_of_file(path_of(file)), status.stamp.size, status.executable};
    const std::lock_guard lock(mutex_);
    return described_[file] = description;
}

void Workspace::forget(const std::string& file) {
    os::remove_file(path_of(file));
    const std::lock_guard lock(mutex_);
    described_.erase(file);
}

Words Workspace::files() const {
    auto files = os::list_directory(directory_.path());
    std::erase_if(files, [](const std::string& name) {
        return is_one_of(name, {plan::temporary_folder, plan::output_folder});
    });
    for (const auto& name : os::list_directory(path_of(plan::output_folder)))
        files.push_back(path::join(plan::output_folder, name));
    return files;
}

std::optional<std::string> Workspace::file_at(const std::string& path) const {
    for (const std::string_view root : {os::SharedDirectory::path_for_children, std::string_view(directory_.path())}) {
        if (path::is_within(path, root)) return path.substr(std::min(root.size() + 1, path.size()));
    }
    return std::nullopt;
}

Workspace::Run::Run(Workspace& workspace, Words argv, const Variables& variables, bool traced)
    : launch{std::move(argv), workspace.environment_}, workspace_(workspace) {
    for (const auto& [name, value] : variables) launch.environment.variables[name] = value;
    workspace.shared_.attach(launch);
    if (!traced) return;
    // Once the file clock has ticked, what was written before cudac started no longer looks like an edit under way.
    constexpr int most_waits = 12;
    for (int waits = 0; waits < most_waits && os::file_clock_ns() <= workspace.created_ns_; ++waits) os::sleep_ms(1);
    log_ = fmt::format("{}/trace{}", plan::temporary_folder, workspace.runs_++);
    started_ns_ = workspace.tracer_.attach(launch, workspace.path_of(log_), plan::in_scratch(log_));
}

cache::Facts Workspace::Run::facts(cache::Witness& witness, const std::function<bool(const std::string&)>& may_write,
                                   cache::Sensitivity sensitivity) const {
    const auto trace = os::collect_trace(workspace_.path_of(log_), launch.argv[0], started_ns_);
    for (const auto& path : trace.written) {
        const auto file = workspace_.file_at(path);
        if (file && !path::is_within(*file, plan::temporary_folder) && !may_write(*file) &&
            os::name_exists(workspace_.path_of(*file))) {
            throw cache::Uncacheable("a tool wrote " + *file);
        }
    }
    return witness.observe(trace, launch.environment.get("PATH"), sensitivity,
                           [&](const std::string& path) { return workspace_.file_at(path).has_value(); });
}

}  // namespace cudac::execute
