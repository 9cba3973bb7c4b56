// A program that a hook needs once its tool has ended. It runs sooner if a core is idle.
#pragma once

#include <mutex>

#include "execute/stage_run.hpp"

namespace cudac::shortcuts {

class SideRun {
  public:
    SideRun(execute::StageRun& run, std::string label, os::Launch launch, std::uint64_t memory_kb)
        : state_(std::make_shared<State>()) {
        state_->launch = std::move(launch);
        run.control.add({{.label = std::move(label),
                          .group = run.stage.unit,
                          .need = execute::Need::spare_core,
                          .demand = [memory_kb] { return execute::Demand{memory_kb}; },
                          .work =
                              [state = state_](execute::JobControl&) {
                                  state->finish();
                                  return execute::Outcome::succeeded;
                              }}});
    }
    /// The program must write no file during a later attempt at the stage.
    ~SideRun() {
        const std::lock_guard lock(state_->mutex);
        state_->is_due = false;
    }
    SideRun(const SideRun&) = delete;
    SideRun& operator=(const SideRun&) = delete;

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

}  // namespace cudac::shortcuts
