// A new precompiled header is tried before any build uses it. The job that makes it, in the background, goes on to:
//
// 1. Compile the tail of the source that it was made for. The output must be that of a plain compile of the whole
//    source, and no warning may be missing.
// 2. Precompile the head once more, with -Wabi. gcc mangles every symbol before it writes the header. If a function is
//    only declared by then, and its name differs in an older ABI, its definition in a tail gets no alias by that name.
//    -Wabi names all such symbols, so there must be none.
//
// All the files lie in the head's directory, which the commands know as the run's directory.
#pragma once

#include "launch/context.hpp"
#include "plan/stage.hpp"
#include "snapshot/head_store.hpp"

namespace cudac::snapshot {

struct HeadTrial {
    /// Reads `input_name` in the run's directory, and has no output yet.
    plan::Stage compile;
    launch::Variables variables;  ///< For that command.
    std::string input_name;
    std::string_view whole;
    std::string tail;
    Words included_files;  ///< Their paths now. They are copied beside the input.
    /// The output and messages of the plain compile. With no path, the job runs one.
    std::string plain_output;
    std::string plain_messages;
};

/// The path by which a run's or a job's commands know one of its files.
std::string in_run_directory(std::string_view name);

/// Writes the trial's files, and returns the shell's command that precompiles the head and tries it.
std::string prepare_head_job(const plan::Stage& precompiler, const HeadTrial& trial, const std::string& directory);

/// For a job that has succeeded: why the head must not be used; empty if it may.
std::string judge_head_trial(const std::string& directory, const Record& record);

}  // namespace cudac::snapshot
