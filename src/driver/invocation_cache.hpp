// A whole call as one cached result, so that an unchanged call needs no stage list and starts no process.
#pragma once

#include "driver/invocation.hpp"
#include "driver/session.hpp"

namespace cudac::driver {

class InvocationCache {
  public:
    InvocationCache(const Invocation& invocation, Session& session);

    /// On a hit the outputs are in place, if they are wanted.
    std::optional<CallResult> restore();
    /// The deliverables are still in the workspace.
    void store(const CallResult& result, const plan::Graph& graph, cache::Dependencies dependencies,
               launch::Workspace& workspace);
    [[nodiscard]] Digest key() const { return session_.cache.key_of(action_); }
    /// The same for calls that differ only in what they name their outputs.
    [[nodiscard]] std::string lock_path();

  private:
    const Invocation& invocation_;
    Session& session_;
    cache::Action action_;
};

}  // namespace cudac::driver
