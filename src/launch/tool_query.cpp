#include "launch/tool_query.hpp"

#include "launch/tool_run.hpp"
#include "os/path.hpp"
#include "support/record.hpp"

namespace cudac::launch {

/// Whether nvcc would have answered the same in any directory. The files that it read by relative paths are checked
/// again in each.
static bool holds_anywhere(const Question& question, const Answer& answer, const os::Trace& trace,
                           const std::string& directory) {
    return has(question.argv, "--dryrun") && !question.is_for_wrapper && path::is_absolute(question.argv[0]) &&
           !contains(answer.exit.out + answer.exit.err, directory) &&
           std::ranges::all_of(trace.resolved, [](const auto& each) { return path::is_absolute(each.first); });
}

Answer ToolQuery::ask(const Question& question) {
    auto& cache = context_.cache;
    const auto& environment = context_.environment;
    os::Hasher identity;
    identity.add(environment.get("PATH"))
        .add(environment.get("LD_LIBRARY_PATH"))
        .add(question.argv)
        .add(question.circumstances);
    const cache::Action anywhere{cache::Level::query, "question to " + question.argv[0], identity.digest()};
    const cache::Action here{anywhere.level, anywhere.label, identity.add(context_.working_directory).digest()};
    const bool is_cached = cache.is_on() && !question.depends_on_gpu;
    if (is_cached) append(keys_, {cache.key_of(anywhere), cache.key_of(here)});

    std::optional<WrapperConduct> conduct;
    const auto no_files = [&](const cache::Result& result) {
        conduct = record::decode<WrapperConduct>(result.notes);
        return conduct && result.transcripts.size() == 1 ? std::optional(Words()) : std::nullopt;
    };
    for (const auto& action : {anywhere, here}) {
        auto known = is_cached ? cache.find(action, no_files).result : std::nullopt;
        if (!known) continue;
        dependencies_.push_back(
            std::async(std::launch::deferred, [all = std::move(known->dependencies)] { return all; }));
        return {{.out = known->transcripts[0].out, .err = known->transcripts[0].err}, *conduct};
    }
    if (!workspace_ && !os::SharedDirectory::obstacle().empty())
        return {os::run({question.argv, environment_for_children(environment)})};
    if (!workspace_) workspace_.emplace(environment);
    ToolRun run(*workspace_, workspace_->launch_of(question.argv, question.variables),
                is_cached || question.is_for_wrapper);
    Answer answer{os::run(run.launch())};
    if (os::complains_of_tracer(answer.exit.err)) {
        // The tracer's complaint is no part of the answer.
        dependencies_.push_back(std::async(std::launch::deferred, []() -> cache::Dependencies {
            throw cache::Uncacheable("a tool cannot load the tracer");
        }));
        return {os::run(workspace_->launch_of(question.argv, question.variables)),
                {.obstacle = question.is_for_wrapper ? "cannot be traced" : ""}};
    }
    if (question.is_for_wrapper)
        answer.wrapper = judge_wrapper(run.trace(), run.launch(), answer.exit, context_.working_directory, *workspace_);

    const cache::Sensitivity sensitivity{.to_unknown_programs = question.is_for_wrapper};
    // Where no thread can be made, the default policy leaves the work to whoever needs its result.
    dependencies_.push_back(std::async([&cache, run = std::move(run), answer, question, anywhere, here,
                                        directory = context_.working_directory, is_cached, sensitivity]() mutable {
        if (!is_cached || !answer.exit.ok())
            throw cache::Uncacheable("nvcc's stage list depends on the GPU that is present");
        cache::Result result{.dependencies = run.dependencies(
                                 cache.tracker(), [](const std::string&) { return false; }, sensitivity),
                             .transcripts = {{answer.exit.out, answer.exit.err}},
                             .notes = record::encode(answer.wrapper)};
        cache.put(holds_anywhere(question, answer, run.trace(), directory) ? anywhere : here, result, {});
        return result.dependencies;
    }));
    return answer;
}

cache::Dependencies ToolQuery::dependencies() {
    cache::Dependencies all;
    for (const auto& answer : dependencies_) {
        if (!all.merge(answer.get())) throw cache::Uncacheable("the toolkit changed during the build");
    }
    return all;
}

}  // namespace cudac::launch
