// Lets every stage start from a snapshot, where its launcher has one. snapshot/launcher.hpp says how that works.
#include "engine/pass.hpp"
#include "snapshot/launcher.hpp"

namespace cudac::passes {
namespace {

void allow_resuming(plan::Graph& graph, const engine::Conditions& conditions) {
    for (auto& stage : graph.stages) stage.may_resume = conditions.has_cache;
}

}  // namespace

extern const engine::Pass resume{.name = snapshot::resume_name, .rewrite = allow_resuming};

}  // namespace cudac::passes
