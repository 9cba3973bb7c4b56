#include "snapshot/precompiled_header.hpp"

#include "os/file_system.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"
#include "support/log.hpp"

namespace cudac::snapshot {

bool may_precompile(const launch::Site& site, launch::Attempt& attempt) {
    // The header itself tests the compiler too. This saves making one that is bound to fail.
    const auto is_unknown = [](const plan::Stage& each) {
        return each.traits.gcc_major != 0 && !is_known_gcc(each.traits.gcc_major);
    };
    const auto& stage = attempt.stage;
    std::string obstacle;
    if (stage.traits.safety != plan::FlagSafety::precompilable)
        obstacle = "the flag " + stage.traits.least_safe_flag;
    else if (os::processor() != "x86_64" || std::ranges::any_of(site.graph.stages, is_unknown))
        obstacle = "no precompiled header is known to be safe with this gcc";
    else if (os::read_head(os::find_program(stage.tool, site.situation.search_path), 4) != "\177ELF")
        obstacle = "the host compiler is a script";
    if (!obstacle.empty()) attempt.note_miss(resume_name, obstacle);
    return obstacle.empty();
}

void PrecompiledHeader::note_refusal(const std::vector<Candidate>& candidates) const {
    const auto first = std::ranges::find_if(candidates, &Candidate::is_refused);
    if (first == candidates.end()) return;
    const auto reason = site.cache.store().read(cache::EntryKind::note, first->key);
    attempt.note_miss(resume_name, "a head is not precompiled: " + reason.value_or("it did not compile"));
}

void PrecompiledHeader::refuse_for(const Candidate& head, std::string_view reason) const {
    constexpr std::uint64_t day_s = 86'400;
    log::debug("a head is not precompiled: {}", reason);
    head_store->refuse(head.key, day_s);
    site.cache.store().write(cache::EntryKind::note, head.key, reason);
}

bool PrecompiledHeader::is_valid(const Candidate& head, const Record& record) {
    if (head_store->was_used(head.key)) return true;
    const auto fault = judge_head_trial(head_store->directory_of(head.key), record);
    if (!fault.empty()) refuse_for(head, fault);
    return fault.empty();
}

HeadTrial PrecompiledHeader::trial_of(const launch::StageResult& result, plan::Role output) const {
    HeadTrial trial{.compile = attempt.command};
    std::erase_if(trial.compile.arguments, [](const plan::Argument& each) { return each.use != plan::Use::literal; });
    if (channel) return trial;
    trial.plain_output = workspace.path_of(stage.file(plan::Use::output, output));
    trial.plain_messages = result.exit.err;
    return trial;
}

plan::Stage PrecompiledHeader::precompiler(plan::Stage command) {
    std::erase_if(command.arguments, [](const plan::Argument& each) {
        return each.option == "-x" || (each.is_flag() && is_one_of(each.value, {"-S", "-c"}));
    });
    append(command.arguments, {{.value = "c++-header", .option = "-x"},
                               {in_run_directory(header_name)},
                               {.value = in_run_directory(precompiled_name), .option = "-o"}});
    return command;
}

std::string PrecompiledHeader::messages_of(const Candidate& head) const {
    return os::read_file(path::join(head_store->directory_of(head.key), path::name(protocol::messages_file)));
}

bool PrecompiledHeader::include(const Candidate& head, const Record& record, plan::Stage& command) {
    if (!dependencies.merge(record.dependencies)) return false;
    // The header's text is not beside it, so gcc fails where it cannot use the precompiled one.
    os::replace_with_link(own_file(precompiled_name), path::join(head_store->directory_of(head.key), precompiled_name));
    head_store->note_use(head.key);

    command.arguments.insert(command.arguments.begin(), {.value = in_run_directory(header_name), .option = "-include"});
    return true;
}

void PrecompiledHeader::settle(launch::Draft& draft) {
    ProcessRun::settle(draft);
    try {
        if (into && draft.result.status == launch::Status::ran && has_capacity(draft.result)) make_head(draft);
    } catch (const Failure& error) {
        log::debug("the head is not precompiled: {}", error.what());
    } catch (const cache::Uncacheable& reason) {
        log::debug("the head is not precompiled: {}", reason.what());
    }
}

bool PrecompiledHeader::has_capacity(const launch::StageResult& result) const {
    constexpr unsigned cores_per_compiler = 4;
    const auto others = head_store->list();
    const auto under_way = std::count_if(others.begin(), others.end(), [](const Listed& each) {
        return !each.is_ready && each.summary.stage == plan::kinds::host_compile.name;
    });
    return under_way <= 1 + os::usable_cores() / cores_per_compiler &&
           os::memory().available_kb > 3 * result.exit.peak_rss_kb;
}

void PrecompiledHeader::precompile(const plan::Stage& command, std::string_view text, std::size_t preprocessed_bytes,
                                   const Record& record, const HeadTrial& trial) {
    constexpr std::uint64_t bytes_per_head_byte = 40;
    const auto expected_bytes = preprocessed_bytes * bytes_per_head_byte;
    if (os::free_bytes(heads_directory()) < 4 * expected_bytes) return;
    const auto claim = head_store->try_claim(into->key);
    if (!claim || !head_store->create(into->key, summary_of(*into, expected_bytes / 1024), record)) return;
    const auto directory = head_store->directory_of(into->key);
    os::write_file(path::join(directory, header_name), std::string(known_gcc_only).append(text));
    auto variables = attempt.variables;
    variables[protocol::program_variable] = "";
    variables[protocol::into_variable] = directory;
    variables[protocol::idle_variable] = fmt::to_string(site.resume.idle_timeout_s);
    variables[protocol::for_later_variable] = into->was_seen_elsewhere ? "0" : "1";
    variables[protocol::groups_variable] = join(os::memory().groups, "\n");
    variables["TMPDIR"] = protocol::run_directory;
    auto launch = workspace.launch_of({"/bin/sh", "-c", prepare_head_job(command, trial, directory)}, variables);
    workspace.start_trace_at(launch, path::join(directory, "job.trace"));
    // The preloaded library moves the shell into the background, so this returns at once.
    os::run(launch);
    log::debug("a head of {} bytes is being precompiled", preprocessed_bytes);
}

}  // namespace cudac::snapshot
