#include "execute/inquirer.hpp"

#include "cache/keys.hpp"

namespace cudac::execute {

os::Exit Inquirer::ask(const Words& argv, const Words& context, bool may_recall, const Variables& variables) {
    auto& cache = surroundings_.cache;
    const auto& environment = surroundings_.environment;
    os::Hasher hasher;
    hasher.add("question").add(cache::key_of_surroundings(environment)).add(environment.get("PATH"));
    const auto key = hasher.add(surroundings_.working_directory).add(argv).add(context).digest();
    const bool traced = may_recall && cache.is_on();

    if (auto known = traced ? cache.find({key}).result : std::nullopt; known && known->transcripts.size() == 1) {
        facts_.push_back(std::async(std::launch::deferred, [facts = std::move(known->facts)] { return facts; }));
        return {.out = known->transcripts[0].out, .err = known->transcripts[0].err};
    }
    if (!workspace_ && !os::SharedDirectory::obstacle().empty())
        return os::run({argv, environment_for_children(environment)});
    if (!workspace_) workspace_.emplace(environment);
    Workspace::Run run(*workspace_, argv, variables, traced);
    auto exit = os::run(run.launch);
    facts_.push_back(std::async(traced ? std::launch::async : std::launch::deferred, [&cache, run = std::move(run),
                                                                                      exit, key, traced] {
        if (!traced || !exit.ok()) throw cache::Uncacheable("nvcc's stage list depends on the GPU that is present");
        const cache::Result result{.label = "question to " + run.launch.argv[0],
                                   .facts = run.facts(cache.witness(), [](const std::string&) { return false; }, {}),
                                   .transcripts = {{exit.out, exit.err}}};
        cache.remember(key, cache::Reach::local, result, {});
        return result.facts;
    }));
    return exit;
}

cache::Facts Inquirer::facts() {
    cache::Facts all;
    for (const auto& answer : facts_) {
        if (!all.merge(answer.get())) throw cache::Uncacheable("the toolkit changed during the build");
    }
    return all;
}

}  // namespace cudac::execute
