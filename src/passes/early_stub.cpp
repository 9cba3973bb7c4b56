// The host compile needs only cicc's stub, which is complete once cicc's front end is. So it starts then, and runs
// beside cicc's optimiser.
//
// Guard: when cicc has ended, the stub must still be the one that was handed on. If not, the call goes to plain nvcc.
#include "engine/pass.hpp"

namespace cudac::passes {
namespace {

constexpr std::string_view early_stub_name = "early_stub";

/// cicc writes whole blocks, and one may end just before the last line feed.
bool is_whole_stub(std::string_view stub) {
    return contains(stub, "__cudaRegisterBinary(") && stub.ends_with("diagnostic pop\n");
}

void hand_stubs_on_early(plan::Graph& graph, const engine::Conditions& conditions) {
    // cicc would keep the stub's end in a buffer until it exits. The tracer, which comes with the cache, has it
    // flushed.
    if (!conditions.has_cache) return;
    for (auto& stage : graph.stages) {
        if (!stage.part.empty()) continue;
        if (const auto* stub = stage.find(plan::Use::output, plan::Role::stub); stub != nullptr && !stub->is_by_product)
            stage.early_output = {stub->value, is_whole_stub, early_stub_name};
    }
}

}  // namespace

extern const engine::Pass early_stub{.name = early_stub_name, .rewrite = hand_stubs_on_early};

}  // namespace cudac::passes
