#include "launch/workspace.hpp"

#include "os/path.hpp"
#include "os/signals.hpp"
#include "plan/argument.hpp"

namespace cudac::launch {

Workspace::Workspace(const os::Environment& environment)
    : directory_(environment.temporary_directory()),
      shared_(directory_.path()),
      environment_(environment_for_children(environment)) {
    os::remove_abandoned_directories(environment.temporary_directory());
    os::make_directories(path_of(plan::temporary_folder));
    os::make_directories(path_of(plan::output_folder));
    // The tools' own temporary files are then removed with ours, however the tools end.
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

std::optional<std::string> Workspace::file_at(const std::string& path) const {
    for (const std::string_view root : {os::SharedDirectory::path_for_children, std::string_view(directory_.path())}) {
        if (path::is_within(path, root)) return path.substr(std::min(root.size() + 1, path.size()));
    }
    if (path::is_within(path, os::SharedDirectory::path_of_run))
        return path::join(plan::temporary_folder, path::name(path));
    return std::nullopt;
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

void Workspace::note_restored(const Words& files, const std::vector<cache::StoredFile>& descriptions) {
    const std::lock_guard lock(mutex_);
    for (std::size_t i = 0; i < files.size(); ++i) described_[files[i]] = descriptions.at(i);
}

void Workspace::remove(const Words& files) {
    for (const auto& file : files) os::remove_file(path_of(file));
    const std::lock_guard lock(mutex_);
    for (const auto& file : files) described_.erase(file);
}

std::string Workspace::make_run_directory() {
    auto directory = path_of(fmt::format("{}/run{}", plan::temporary_folder, temporaries_++));
    os::make_directories(directory);
    return directory;
}

os::Launch Workspace::launch_of(Words argv, const Variables& variables) const {
    os::Launch launch{std::move(argv), environment_};
    for (const auto& [name, value] : variables) launch.environment.variables[name] = value;
    shared_.attach(launch);
    return launch;
}

os::TraceLog Workspace::start_trace(os::Launch& launch) {
    // Wait for the clock that dates files to advance, so that a file written just before cudac started does not seem to
    // have changed during the build.
    constexpr int most_waits = 12;
    for (int waits = 0; waits < most_waits && os::file_clock_ns() <= created_ns_; ++waits) os::sleep_ms(1);
    const auto log = fmt::format("{}/trace{}", plan::temporary_folder, temporaries_++);
    return tracer_.attach(launch, path_of(log), plan::in_scratch(log));
}

}  // namespace cudac::launch
