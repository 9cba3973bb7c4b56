// A whole call as one cached result, so that an unchanged one needs no stage list and starts no process.
// It names its own outputs, and so is never shared with another machine.
#pragma once

#include "driver/compiled.hpp"
#include "driver/session.hpp"
#include "driver/task.hpp"

namespace cudac::driver {

class CallMemory {
  public:
    CallMemory(const Task& task, Session& session);

    /// With the outputs in place.
    std::optional<Compiled> recall();
    /// `files` are where the plan's deliverables are now.
    void remember(const Compiled& compiled, const plan::Plan& plan, cache::Result result, const Words& files);
    /// The same for calls that differ only in what they name their outputs.
    [[nodiscard]] std::string lock_path();

  private:
    const Task& task_;
    Session& session_;
    Digest key_;
};

Report::Output describe_output(const std::string& destination, const cache::StoredFile& file);

}  // namespace cudac::driver
