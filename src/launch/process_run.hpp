// A stage's tool as a process on this machine.
#pragma once

#include "launch/run.hpp"
#include "launch/tool_run.hpp"

namespace cudac::launch {

class ProcessRun : public Run {
  public:
    ProcessRun(const Site& where, Attempt& what)
        : site(where), workspace(where.workspace), attempt(what), stage(what.stage) {}

    Draft execute(const Monitor& monitor) override { return run_tool(plain_launch(), monitor); }
    void settle(Draft& draft) override;

  protected:
    [[nodiscard]] os::Launch plain_launch() const;
    Draft run_tool(os::Launch launch, const Monitor& monitor);
    /// It may add to each pulse.
    virtual void watch(os::Process& /*process*/, Pulse& /*pulse*/) {}
    /// From its start on.
    ToolRun& tool() { return tool_.value(); }

    const Site& site;
    Workspace& workspace;
    Attempt& attempt;
    const plan::Stage& stage;

  private:
    std::optional<ToolRun> tool_;
};

}  // namespace cudac::launch
