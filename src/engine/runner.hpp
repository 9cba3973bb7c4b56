// What carries out the scheduler's jobs. Tests put a fake one in the place of the real one.
#pragma once

#include <memory>
#include <variant>

#include "engine/job.hpp"
#include "engine/machine.hpp"

namespace cudac::engine {

struct FilesReady {
    Words files;
};

struct CoreReleased {
    JobId job = 0;
};

struct JobsAdded {
    JobId parent = 0;
    std::vector<Job> jobs;
};

struct JobFinished {
    JobId job = 0;
    Outcome outcome = Outcome::succeeded;
};

using Event = std::variant<FilesReady, CoreReleased, JobsAdded, JobFinished>;

class Runner {
  public:
    virtual ~Runner() = default;

    /// Each start leads to one JobFinished.
    virtual void start(JobId id, const Job& job, bool is_remote) = 0;
    virtual void request_stop(JobId id) = 0;
    /// What has happened since the last call. It may return nothing after a moment, since the cores and memory that
    /// other processes give back send no word.
    virtual std::vector<Event> wait(unsigned moment_ms) = 0;
};

/// Runs each job's work on a thread of its own. `wait` throws what a job threw, and Interrupted after a signal.
/// Destroying it stops all jobs and waits for them.
std::unique_ptr<Runner> make_thread_runner(Machine& machine);

}  // namespace cudac::engine
