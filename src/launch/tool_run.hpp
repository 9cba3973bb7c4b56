// One run of one tool in a workspace, traced if its result may be cached.
#pragma once

#include "launch/workspace.hpp"

namespace cudac::launch {

class ToolRun {
  public:
    ToolRun(Workspace& workspace, os::Launch launch, bool is_traced);

    [[nodiscard]] const os::Launch& launch() const { return launch_; }
    /// For a tool that has ended. It is empty if the tool was not traced.
    const os::Trace& trace();
    /// For a tool that is standing still.
    [[nodiscard]] os::Trace trace_so_far() const;
    /// What the work that this run skipped would have used. It becomes part of the trace.
    os::Trace& skipped() { return skipped_; }
    /// What the tool read or looked for outside the workspace, whether or not it succeeded.
    Words inputs();
    /// `may_write` are the files of the workspace that the tool is expected to leave. Throws cache::Uncacheable.
    cache::Dependencies dependencies(cache::DependencyTracker& tracker,
                                     const std::function<bool(const std::string&)>& may_write,
                                     cache::Sensitivity sensitivity);

  private:
    Workspace& workspace_;
    os::Launch launch_;
    std::optional<os::TraceLog> log_;
    os::Trace trace_;
    os::Trace skipped_;
};

}  // namespace cudac::launch
