// Sends stages through remote.launcher. Whatever goes wrong, the stage is simply run here instead.
#pragma once

#include <stop_token>

#include "launch/worker_protocol.hpp"
#include "plan/stage.hpp"

namespace cudac::launch {

struct RemoteOptions {
    Words worker_command;  ///< Empty: nothing is sent.
    unsigned jobs = 0;
    std::uint64_t shortest_ms = 0;
    unsigned timeout_seconds = 0;
};

/// The stage must run here after all.
struct NotSent : std::runtime_error {
    using std::runtime_error::runtime_error;
};

class Dispatcher {
  public:
    Dispatcher(RemoteOptions options, const ExecutionContext& context)
        : options_(std::move(options)), context_(context) {}

    [[nodiscard]] bool would_send(const plan::Stage& stage, std::uint64_t expected_ms) const;
    [[nodiscard]] unsigned jobs() const { return options_.worker_command.empty() ? 0 : options_.jobs; }

    /// Throws NotSent unless all that the stage read there is the same here.
    WorkResponse send(WorkRequest request, Workspace& workspace, const std::stop_token& stop);

    [[nodiscard]] std::string warning() const;

  private:
    void exchange(const std::string& request_file, const std::string& response_file, const std::stop_token& stop) const;
    WorkResponse ask_worker(WorkRequest& request, Workspace& workspace, const std::stop_token& stop);

    RemoteOptions options_;
    const ExecutionContext& context_;
    std::atomic<unsigned> failures_in_a_row_ = 0;
    mutable std::mutex mutex_;
    std::string warning_;
};

}  // namespace cudac::launch
