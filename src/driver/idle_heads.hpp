// Heads that are made in the idle time after a build, so that a source's first edit is as quick as its later ones.
//
// A head is otherwise made when its text is met for the second time. The sources of a larger build meet each other's,
// but one that is compiled alone meets none. So that call leaves a process behind, which waits for a moment and then
// runs the source's preprocessors and front ends again, for their heads alone. It writes no output and no result, and
// gives up as soon as another compile begins.
#pragma once

#include "driver/invocation.hpp"
#include "driver/session.hpp"
#include "snapshot/head_store.hpp"

namespace cudac::driver {

/// It lives while a graph's stages run.
class IdleHeads {
  public:
    IdleHeads(const plan::Graph& graph, const Session& session);
    ~IdleHeads();
    IdleHeads(const IdleHeads&) = delete;
    IdleHeads& operator=(const IdleHeads&) = delete;

    /// For a call that can be cached, and so has no side effects. It tells the session's listener of the job, if any.
    void offer(const Invocation& invocation, const CallResult& result) const;

  private:
    const Session& session_;
    std::optional<snapshot::HeadStore> store_;
    std::uint32_t number_ = 0;
    bool is_alone_ = false;
};

/// The only argument of the cudac that does such a job.
constexpr std::string_view make_heads_option = "--make-heads";

/// For the program cudac only, which it starts again.
void start_making_heads(const std::string& job);
/// Reads the job from standard input, and lets its caller go on.
int make_heads();

}  // namespace cudac::driver
