// A program that a run needs once its tool has ended. It runs sooner if a core is idle.
#pragma once

#include <mutex>

#include "launch/run.hpp"

namespace cudac::snapshot {

class SideRun {
  public:
    explicit SideRun(os::Launch launch) : state_(std::make_shared<State>()) { state_->launch = std::move(launch); }
    /// The program must write no file during a later attempt at the stage.
    ~SideRun() {
        const std::lock_guard lock(state_->mutex);
        state_->is_due = false;
    }
    SideRun(const SideRun&) = delete;
    SideRun& operator=(const SideRun&) = delete;

    /// For an idle core. It may outlive this object.
    [[nodiscard]] std::function<void()> work() const {
        return [state = state_] { state->finish(); };
    }
    const os::Exit& result() { return state_->finish(); }

  private:
    struct State {
        const os::Exit& finish() {
            const std::lock_guard lock(mutex);
            if (is_due) exit = os::run(launch);
            is_due = false;
            return exit;
        }

        std::mutex mutex;
        os::Launch launch;
        bool is_due = true;
        os::Exit exit;
    };

    std::shared_ptr<State> state_;
};

}  // namespace cudac::snapshot
