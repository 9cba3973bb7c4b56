// The modes kernels.only and kernels.split. Which kernels a source has is known only when cicc has read it, so each of
// the graph's cicc stages becomes three, and the last of those adds more when it has run:
//
//     mark -> cicc, with no bodies -> choose ~> mark -> cicc, part 1 -> join -> (ptxas)
//                                            ~> mark -> cicc, part 2 ---^
//
// The first cicc lists the kernels and writes the stub, so the host compiler need not wait for the others. `choose`
// picks the kernels and deals them out. Where anything is amiss, the call goes to nvcc, which compiles it whole.
#pragma once

#include "engine/pass.hpp"

namespace cudac::modes {

struct Modes {
    std::optional<Words> only = {};  ///< The patterns, if that mode is on.
    unsigned parts = 0;              ///< The most; 0 if kernels.split is off.

    [[nodiscard]] bool is_on() const { return only || parts > 0; }
};

/// Before the shortcuts. Returns why the graph's sources are compiled whole after all; empty if they are not.
std::string apply_modes(plan::Graph& graph, const Modes& modes);

/// What acts on those stages as they run.
extern const engine::Pass kernel_modes;

/// Whether a failure of this stage may be the modes' doing.
bool reads_changed_text(const plan::Stage& stage);

/// A digest for each kernel.
std::map<std::string, Digest> machine_code_of(std::string_view cubin);

}  // namespace cudac::modes
