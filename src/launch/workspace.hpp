// A scratch directory for the files that stages pass to each other. Its methods may be called from several threads.
#pragma once

#include <atomic>
#include <mutex>

#include "launch/context.hpp"
#include "os/shared_directory.hpp"
#include "os/trace.hpp"

namespace cudac::launch {

class Workspace {
  public:
    explicit Workspace(const os::Environment& environment);

    [[nodiscard]] const std::string& directory() const { return directory_.path(); }
    [[nodiscard]] std::string path_of(std::string_view file) const;
    [[nodiscard]] Words paths_of(const Words& files) const;
    /// The file that a tool's path names; nothing if the path leads elsewhere.
    [[nodiscard]] std::optional<std::string> file_at(const std::string& path) const;
    /// The files in the top directory and the output folder.
    [[nodiscard]] Words files() const;

    /// The file's digest, size and mode. They are worked out once, until the file is removed.
    cache::StoredFile describe(const std::string& file);
    /// Saves that work for files that came from the cache.
    void note_restored(const Words& files, const std::vector<cache::StoredFile>& descriptions);
    void remove(const Words& files);

    /// A new directory for the temporary files of one tool.
    std::string make_run_directory();
    /// A launch that reaches this directory by the path that `plan::in_scratch` gives.
    [[nodiscard]] os::Launch launch_of(Words argv, const Variables& variables) const;
    /// Makes the launch leave a trace.
    os::TraceLog start_trace(os::Launch& launch);
    /// The same, for a launch that outlives this directory.
    void start_trace_at(os::Launch& launch, const std::string& log) const { tracer_.attach(launch, log, log); }

  private:
    os::TemporaryDirectory directory_;
    os::SharedDirectory shared_;
    os::Tracer tracer_;
    os::Environment environment_;
    std::int64_t created_ns_ = os::wall_clock_ns();
    std::atomic<unsigned> temporaries_ = 0;
    std::mutex mutex_;
    std::map<std::string, cache::StoredFile> described_;
};

}  // namespace cudac::launch
