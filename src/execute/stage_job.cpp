#include "execute/stage_job.hpp"

#include "cache/line_numbers.hpp"
#include "execute/own_stages.hpp"
#include "execute/resources.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "plan/module_id.hpp"
#include "support/record.hpp"
#include "support/stopwatch.hpp"

namespace cudac::execute {

using plan::StageKind;

std::string Workshop::search_path() const {
    const auto found = plan.variables.find("PATH");
    return found != plan.variables.end() ? found->second : surroundings.environment.get("PATH");
}

StageJob::StageJob(Workshop& workshop, const plan::Stage& stage, Assignment assignment)
    : workshop_(workshop),
      stage_(stage),
      assignment_(std::move(assignment)),
      cache_(workshop.surroundings.cache),
      files_(stage.outputs) {
    if (!stage.module_id.empty()) files_.push_back(plan::own_module_id(stage));
}

StageResult StageJob::run() {
    for (const auto& file : files_) workshop_.workspace.forget(file);
    // The stub of a wrong guess must not pass for this run's.
    for (const auto& file : stage_.by_products) workshop_.workspace.forget(file);
    if (is_own_stage(stage_.kind)) {
        run_own_stage(stage_, workshop_.workspace);
        return {Status::ran};
    }
    // The preprocessor runs only when its source's result would not do, and then its own hardly ever would.
    is_new_ = cache_.is_on() && stage_.kind != StageKind::preprocess;
    std::string change;
    if (is_new_) {
        make_keys();
        if (auto recalled = recall(change)) return *recalled;
    }
    if (!stage_.module_id.empty() && !assignment_.guess) {
        os::copy_file(workshop_.workspace.path_of(stage_.module_id), workshop_.workspace.path_of(files_.back()));
    }
    auto& workspace = workshop_.workspace;
    const bool exports_id = exports_module_id();
    const auto argv = exports_id
                          ? plan::with_unique_seed(workshop_.plan, stage_, workspace.describe(stage_.inputs[0]).digest)
                          : command();
    auto result = stage_.kind == StageKind::resources ? list_resources()
                  : assignment_.remote                ? run_elsewhere(argv)
                                                      : run_here(argv);
    if (exports_id) {
        const auto id_file = workspace.path_of(path::name(stage_.argument_after("--module_id_file_name")));
        result.is_for_these_outputs = plan::is_random(os::read_file_or_nothing(id_file), argv);
    }
    if (result.reason.empty()) result.reason = change;
    for (const auto& file : files_) {
        if (result.status == Status::ran && !os::is_file(workshop_.workspace.path_of(file))) {
            throw NotUnderstood(fmt::format("{} did not write {}", plan::name_of(stage_.kind), file));
        }
    }
    return result;
}

void StageJob::make_keys() {
    const auto command_key = workshop_.keys.of_command(stage_);
    os::Hasher exact;
    exact.add(command_key);
    for (const auto& file : stage_.inputs) {
        if (file != stage_.module_id) exact.add(workshop_.workspace.describe(file).digest);
    }
    key_ = exact.digest();
    if (stage_.makes_module_id) key_for_these_outputs_ = workshop_.keys.for_these_outputs(key_);
    if (!stage_.ignores_lines) return;
    os::Hasher loose;
    loose.add("ignoring lines").add(command_key);
    for (const auto& file : stage_.inputs) {
        const auto digest = cache::digest_ignoring_lines(workshop_.workspace.path_of(file));
        if (!digest) return;
        loose.add(*digest);
    }
    key_ignoring_lines_ = loose.digest();
}

std::optional<StageResult> StageJob::recall(std::string& change) {
    auto& workspace = workshop_.workspace;
    const auto destinations = [&](const cache::Result& result) -> std::optional<Words> {
        if (result.transcripts.size() != 1 || result.files.size() != files_.size()) return std::nullopt;
        const bool knows_id = !stage_.module_id.empty() && !assignment_.guess;
        if (knows_id && result.files.back().digest != workspace.describe(stage_.module_id).digest) return std::nullopt;
        return workspace.paths_of(files_);
    };
    for (const auto& key : {key_ignoring_lines_, std::optional(key_), key_for_these_outputs_}) {
        if (!key) continue;
        auto lookup = cache_.find({*key, cache::Reach::shared, workshop_.search_path(), destinations});
        if (change.empty()) change = lookup.change;
        if (!lookup.result) continue;
        is_new_ = false;
        facts_ = std::move(lookup.result->facts);
        const auto& transcript = lookup.result->transcripts[0];
        return StageResult{.status = Status::cached,
                           .exit = {.out = transcript.out, .err = transcript.err},
                           .saved_ms = transcript.duration_ms,
                           .is_for_these_outputs = key == key_for_these_outputs_};
    }
    // `ar` would add to a file that a failed lookup had left.
    for (const auto& file : files_) workspace.forget(file);
    return std::nullopt;
}

Words StageJob::command() const {
    auto argv = stage_.argv;
    if (assignment_.guess) {
        std::replace(argv.begin(), argv.end(), plan::in_scratch(stage_.module_id), plan::in_scratch(files_.back()));
        argv.insert(argv.begin() + 1, "--gen_module_id_file");
    }
    return argv;
}

bool StageJob::exports_module_id() const {
    return stage_.makes_module_id &&
           plan::exports_module_id(stage_, os::MappedFile(workshop_.workspace.path_of(stage_.inputs[0])).bytes());
}

/// Empty until cicc's front end has written all of it, and the module id.
std::string StageJob::finished_stub() const {
    if (os::status(workshop_.workspace.path_of(files_.back())).stamp.size == 0) return "";
    auto stub = os::read_file_or_nothing(workshop_.workspace.path_of(stage_.stub));
    return contains(stub, "__cudaRegisterBinary(") && trim(stub).ends_with("diagnostic pop") ? stub : "";
}

StageResult StageJob::run_here(const Words& argv) {
    auto& workspace = workshop_.workspace;
    run_.emplace(workspace, argv, workshop_.plan.variables, cache_.is_on());
    os::Process process(run_->launch);
    // These end the longest chain, so in a new cache their digests would be the last thing that a build waits for.
    if (cache_.is_on() && (stage_.kind == StageKind::ptxas || stage_.kind == StageKind::device_link)) {
        cache_.witness().digest_now(os::find_program(stage_.argv[0], workshop_.search_path()));
    }
    std::optional<FrontEndProbe> probe;
    std::string early_stub;
    // Waking often costs a few percent of a core, so it is kept for the early moments in which a delay would show.
    const Stopwatch clock;
    const auto moment_ms = [&] {
        constexpr int longest = 40;
        return stage_.has_checkpoint ? std::clamp(static_cast<int>(clock.elapsed_ms() / 50), 8, longest) : longest;
    };
    while (process.pump(moment_ms())) {
        if (assignment_.stop.stop_requested() || os::pending_signal() != 0) return {};
        if (!stage_.has_checkpoint) continue;
        if (early_stub.empty() && !(early_stub = finished_stub()).empty()) assignment_.on_front_end();
        if (!probe && assignment_.has_spare_core())
            probe.emplace(stage_, argv, workshop_.plan.variables, workspace, workshop_.surroundings.environment);
        if (!probe || !probe->has_just_ended()) continue;
        assignment_.return_spare_core();
        if (auto recalled = finish_from_checkpoint(process, *probe)) return *recalled;
    }
    StageResult result{.exit = process.wait()};
    result.status = result.exit.ok() ? Status::ran : Status::failed;
    if (result.exit.ok() && !early_stub.empty() && early_stub != finished_stub()) {
        throw NotUnderstood("cicc changed its stub after its front end had finished");
    }
    // What the optimiser prints would be lost on a build that skips it.
    if (probe && (result.exit.out != probe->exit().out || result.exit.err != probe->exit().err))
        checkpoint_key_.reset();
    return result;
}

std::optional<StageResult> StageJob::finish_from_checkpoint(os::Process& process, const FrontEndProbe& probe) {
    if (!probe.ir()) return std::nullopt;
    checkpoint_key_ = os::Hasher().add("checkpoint").add(workshop_.keys.of_command(stage_)).add(*probe.ir()).digest();
    // The real cicc is still running, so the PTX goes beside the probe's files until it has been stopped.
    const auto ptx = probe.workspace().path_of(stage_.outputs.back());
    auto found = cache_
                     .find({*checkpoint_key_, cache::Reach::shared, workshop_.search_path(),
                            [&](const cache::Result& result) {
                                return result.transcripts.size() == 1 ? std::optional(Words{ptx}) : std::nullopt;
                            }})
                     .result;
    if (!found) return std::nullopt;
    process.kill();
    process.wait();
    for (const auto& file : assignment_.guess ? files_ : stage_.outputs)
        os::copy_file(probe.workspace().path_of(file), workshop_.workspace.path_of(file));
    run_.reset();
    checkpoint_key_.reset();
    facts_ = std::move(found->facts);
    return StageResult{.status = Status::cached,
                       .exit = probe.exit(),
                       .saved_ms = found->transcripts[0].duration_ms,
                       .reason = "its front end ran, and the optimiser's result was cached"};
}

StageResult StageJob::run_elsewhere(const Words& argv) {
    Order order{.argv = argv,
                .variables = workshop_.plan.variables,
                .inputs = stage_.inputs,
                .outputs = stage_.outputs,
                .by_products = stage_.by_products};
    if (assignment_.guess) {
        std::erase(order.inputs, stage_.module_id);
        order.outputs = files_;
    }
    auto answer = workshop_.dispatcher.send(std::move(order), workshop_.workspace, assignment_.stop);
    facts_ = std::move(answer.facts);
    return {.status = Status::ran,
            .exit = {.peak_rss_kb = answer.peak_rss_kb, .out = answer.transcript.out, .err = answer.transcript.err},
            .is_remote = true};
}

StageResult StageJob::list_resources() {
    constexpr std::size_t longest_argument = 100'000;
    auto kernels =
        read_kernel_use(os::MappedFile(workshop_.workspace.path_of(stage_.inputs.back())).bytes(), stage_.arch);
    Words with_stack;
    for (const auto& kernel : kernels) {
        if (kernel.stack_bytes > 0) with_stack.push_back(kernel.symbol);
    }
    StageResult result{Status::ran};
    is_new_ = is_new_ && !with_stack.empty();
    if (!with_stack.empty()) {
        auto argv = stage_.argv;
        if (const auto names = join(with_stack, ",");
            names.size() < longest_argument && !stage_.has_argument_starting({"-e", "--entry"}))
            argv.push_back("--entry=" + names);
        result = run_here(argv);
        if (result.status != Status::ran) return result;
        add_spills(kernels, std::exchange(result.exit.err, "") + result.exit.out);
    }
    result.exit.out = record::encode(kernels);
    return result;
}

cache::Facts StageJob::record(const StageResult& result) {
    if (run_) {
        const auto may_write = [&](const std::string& file) {
            return has(files_, file) || has(stage_.by_products, file) || workshop_.plan.strays.contains(file);
        };
        const cache::Sensitivity sensitivity{
            .preprocesses = stage_.kind == StageKind::preprocess || stage_.kind == StageKind::host_compile,
            .to_file_dates = stage_.kind == StageKind::ptxas ||
                             (stage_.kind == StageKind::device_link && stage_.has_argument("-dlto"))};
        if (!facts_.merge(run_->facts(cache_.witness(), may_write, sensitivity)))
            throw cache::Uncacheable("a tool changed during the build");
    }
    if (!is_new_) return facts_;
    const cache::Transcript transcript{result.exit.out, result.exit.err,
                                       std::max(result.saved_ms, static_cast<std::uint64_t>(result.duration_ms))};
    // Messages hold line numbers.
    const bool is_silent = transcript.out.empty() && transcript.err.empty();
    const bool ignores_lines =
        key_ignoring_lines_ && is_silent && !cache::records_lines(workshop_.workspace.path_of(files_[0]));
    const auto exact_key = result.is_for_these_outputs ? workshop_.keys.for_these_outputs(key_) : key_;
    store(ignores_lines ? *key_ignoring_lines_ : exact_key, files_, facts_, transcript);
    if (checkpoint_key_)
        store(*checkpoint_key_, {stage_.outputs.back()}, facts_, {.duration_ms = transcript.duration_ms});
    return facts_;
}

void StageJob::store(const Digest& key, const Words& files, const cache::Facts& facts,
                     const cache::Transcript& transcript) {
    cache::Result result{.label = fmt::format("{} {} {}", plan::name_of(stage_.kind),
                                              workshop_.plan.units[stage_.unit].source, stage_.arch),
                         .facts = facts,
                         .transcripts = {transcript}};
    for (const auto& file : files) result.files.push_back(workshop_.workspace.describe(file));
    cache_.remember(key, cache::Reach::shared, result, workshop_.workspace.paths_of(files));
}

}  // namespace cudac::execute
