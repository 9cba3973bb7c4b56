// cicc is a front end and an optimiser in one process. Two shortcuts need to know when the first has finished.
#pragma once

#include "execute/stage_run.hpp"

namespace cudac::shortcuts {

/// The stub that a running cicc has written; empty until its front end has written all of it.
/// cicc would keep the end in a buffer until it exits, but the tracer has it flushed.
inline std::string finished_stub(const execute::StageRun& run) {
    auto stub =
        os::read_file_or_nothing(run.context.workspace.path_of(run.stage.file(plan::Use::output, plan::Role::stub)));
    return contains(stub, "__cudaRegisterBinary(") && trim(stub).ends_with("diagnostic pop") ? stub : "";
}

}  // namespace cudac::shortcuts
