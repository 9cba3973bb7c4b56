// A scratch directory, and the tools that run in it.
#pragma once

#include <atomic>
#include <mutex>

#include "cache/cache.hpp"
#include "os/shared_directory.hpp"
#include "os/trace.hpp"

namespace cudac::execute {

/// What every stage of a call is run with.
struct Surroundings {
    const os::Environment& environment;
    std::string working_directory;
    cache::Cache& cache;
};

using Variables = std::map<std::string, std::string>;

class Workspace {
  public:
    explicit Workspace(const os::Environment& environment);

    [[nodiscard]] std::string path_of(std::string_view file) const;
    [[nodiscard]] Words paths_of(const Words& files) const;
    /// Its digest is remembered until `forget`.
    cache::StoredFile describe(const std::string& file);
    void forget(const std::string& file);
    /// In the top directory and the output folder.
    [[nodiscard]] Words files() const;

    /// A run of one tool, traced if its result may be kept.
    class Run {
      public:
        Run(Workspace& workspace, Words argv, const Variables& variables, bool traced);
        /// Once the process has ended.
        [[nodiscard]] cache::Facts facts(cache::Witness& witness,
                                         const std::function<bool(const std::string&)>& may_write,
                                         cache::Sensitivity sensitivity) const;

        os::Launch launch;

      private:
        Workspace& workspace_;
        std::string log_;
        std::int64_t started_ns_ = 0;
    };

  private:
    [[nodiscard]] std::optional<std::string> file_at(const std::string& path) const;

    os::TemporaryDirectory directory_;
    os::SharedDirectory shared_;
    os::Tracer tracer_;
    os::Environment environment_;
    std::int64_t created_ns_ = os::wall_clock_ns();
    std::atomic<unsigned> runs_ = 0;
    std::mutex mutex_;
    std::map<std::string, cache::StoredFile> described_;
};

/// Without the credentials of the shared cache.
os::Environment environment_for_children(const os::Environment& environment);

}  // namespace cudac::execute
