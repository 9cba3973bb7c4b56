// Resuming: how a compile skips the headers that have not changed.
//
// Most of a small compile goes to parsing headers, and nvcc has five tools parse them. So cudac cuts a tool's input in
// two. The *head* is its start, up to the end of some #include, and the *tail* is the rest. A *snapshot* is the tool's
// state after a head, and a later run whose input starts with the same head takes up from there. There are two kinds.
//
// - A *waiting tool* (waiting_tool.hpp). The preprocessor, cudafe++ and cicc read their input in order. A library that
//   is preloaded into the tool gives it only the head. When the tool asks for more, it forks, and the fork waits on a
//   socket. For each later run it forks again, and that copy reads the new tail. The copy is in the very state that a
//   new process would be in, so this is right by construction, as long as the head's key covers all that the tool saw.
// - A *precompiled header* (precompiled_header.hpp). gcc's compiler proper reads everything before it parses anything,
//   so it cannot wait. Its own precompiled headers are not exact, and are used only for text and flags known to be
//   safe.
//
// A run goes through these files:
//
// 1. *_cuts.cpp find the places where its input can be cut. Each gives a candidate head, with a key.
// 2. choice.cpp picks the head to start from, and the one to make. A head is made only once it has been seen twice.
// 3. head_store.cpp keeps the heads, and checks that no file which a head read has changed.
// 4. preprocessor.cpp, front_end.cpp, host_code.cpp or plain_compile.cpp changes the launch, and afterwards looks for
//    any sign that the snapshot showed. If there is one, the run ends as `doubted`, and the plain stage runs.
//
// docs/resume.md lists the guards.
#pragma once

#include "launch/run.hpp"

namespace cudac::snapshot {

constexpr std::string_view resume_name = "resume";

/// Null for a stage that cannot start from a snapshot.
std::unique_ptr<launch::Run> make_resumed_run(const launch::Site& site, launch::Attempt& attempt);

}  // namespace cudac::snapshot
