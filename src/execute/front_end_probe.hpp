// Runs cicc's front end a second time, on a spare core, for an IR that can key the PTX.
// The real run cannot be asked for it: with -olto, cicc makes other PTX than nvcc's for some kernels.
#pragma once

#include "execute/workspace.hpp"
#include "plan/plan.hpp"

namespace cudac::execute {

class FrontEndProbe {
  public:
    /// It has a scratch directory of its own, so its command names the same paths as the real one.
    FrontEndProbe(const plan::Stage& cicc, Words argv, const Variables& variables, const Workspace& real,
                  const os::Environment& environment);

    /// Does not wait. True once, when it has ended.
    bool has_just_ended();
    /// Nothing until it has succeeded.
    [[nodiscard]] const std::optional<Digest>& ir() const { return ir_; }
    [[nodiscard]] const os::Exit& exit() const { return exit_; }
    [[nodiscard]] const Workspace& workspace() const { return workspace_; }

  private:
    Workspace workspace_;
    std::string ir_file_;
    std::optional<os::Process> process_;
    os::Exit exit_;
    std::optional<Digest> ir_;
};

}  // namespace cudac::execute
