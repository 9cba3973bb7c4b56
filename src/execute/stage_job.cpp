#include "execute/stage_job.hpp"

#include "execute/own_stages.hpp"
#include "execute/resources.hpp"
#include "os/signals.hpp"
#include "support/path.hpp"
#include "support/record.hpp"

namespace cudac::execute {

using plan::StageKind;

namespace {

bool is_whole_stub(std::string_view stub) {
    return contains(stub, "__cudaRegisterBinary(") && trim(stub).ends_with("diagnostic pop");
}

}  // namespace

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
    auto result = stage_.kind == StageKind::resources ? list_resources()
                  : assignment_.remote                ? run_elsewhere()
                                                      : run_here(command());
    if (result.reason.empty()) result.reason = change;
    for (const auto& file : files_) {
        if (result.status == Status::ran && !os::is_file(workshop_.workspace.path_of(file))) {
            throw NotUnderstood(concat(plan::name_of(stage_.kind), " did not write ", file));
        }
    }
    return result;
}

void StageJob::make_keys() {
    const auto command_key = workshop_.keys.of_command(stage_);
    Hasher exact;
    exact.add(command_key);
    for (const auto& file : stage_.inputs) {
        if (file != stage_.module_id) exact.add(workshop_.workspace.describe(file).digest);
    }
    key_ = exact.digest();
    if (!stage_.ignores_lines) return;
    Hasher loose;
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
    for (const auto& key : {key_ignoring_lines_, std::optional(key_)}) {
        if (!key) continue;
        auto lookup = cache_.find({*key, cache::Reach::shared, workshop_.search_path(), destinations});
        if (change.empty()) change = lookup.change;
        if (!lookup.result) continue;
        is_new_ = false;
        facts_ = std::move(lookup.result->facts);
        const auto& transcript = lookup.result->transcripts[0];
        return StageResult{.status = Status::cached,
                           .exit = {.out = transcript.out, .err = transcript.err},
                           .saved_ms = transcript.duration_ms};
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

StageResult StageJob::run_here(Words argv) {
    std::optional<os::Fifo> checkpoint;
    if (stage_.has_checkpoint) {
        checkpoint.emplace(workshop_.workspace.path_of(plan::checkpoint_file(stage_)));
        append(argv, {"-olto", plan::in_scratch(plan::checkpoint_file(stage_))});
    }
    run_.emplace(workshop_.workspace, std::move(argv), workshop_.plan.variables, cache_.is_on());
    os::Process process(run_->launch);
    // These end the longest chain, so in a new cache their digests would be the last thing that a build waits for.
    if (cache_.is_on() && (stage_.kind == StageKind::ptxas || stage_.kind == StageKind::device_link)) {
        cache_.witness().digest_now(os::find_program(stage_.argv[0], workshop_.search_path()));
    }
    StageResult result;
    Hasher ir;
    std::size_t front_end_output = 0;
    std::string early_stub;
    while (process.pump(checkpoint ? &*checkpoint : nullptr)) {
        if (assignment_.stop.stop_requested() || os::pending_signal() != 0) return result;
        if (!checkpoint || !checkpoint->drain([&](std::string_view piece) { ir.update(piece); })) continue;
        early_stub = os::read_file_or_nothing(workshop_.workspace.path_of(stage_.stub));
        if (!is_whole_stub(early_stub)) {
            early_stub.clear();
            continue;
        }
        front_end_output = process.output_size();
        assignment_.on_front_end();
        if (finish_from_checkpoint(process, ir.digest(), result)) return result;
    }
    result.exit = process.wait();
    result.status = result.exit.ok() ? Status::ran : Status::failed;
    if (result.exit.ok() && !early_stub.empty() &&
        early_stub != os::read_file(workshop_.workspace.path_of(stage_.stub))) {
        throw NotUnderstood("cicc changed its stub after its front end had finished");
    }
    // What the optimiser prints would be lost on a build that skips it.
    if (result.exit.out.size() + result.exit.err.size() != front_end_output) checkpoint_key_.reset();
    return result;
}

bool StageJob::finish_from_checkpoint(os::Process& process, const Digest& ir, StageResult& result) {
    auto& workspace = workshop_.workspace;
    checkpoint_key_ = Hasher().add("checkpoint").add(workshop_.keys.of_command(stage_)).add(ir).digest();
    // cicc is still running, and must not get the chance to overwrite what is restored.
    const auto restored = workspace.path_of(plan::checkpoint_file(stage_) + ".ptx");
    auto found = cache_
                     .find({*checkpoint_key_, cache::Reach::shared, workshop_.search_path(),
                            [&](const cache::Result&) { return Words{restored}; }})
                     .result;
    if (!found || found->transcripts.size() != 1) return false;
    process.kill();
    const auto front_end = process.wait();
    os::copy_file(restored, workspace.path_of(stage_.outputs.back()));
    os::remove_file(restored);
    checkpoint_key_.reset();
    facts_ = std::move(found->facts);
    result = {.status = Status::cached,
              .exit = {.peak_rss_kb = front_end.peak_rss_kb, .out = front_end.out, .err = front_end.err},
              .saved_ms = found->transcripts[0].duration_ms,
              .reason = "its front end ran, and the optimiser's result was cached"};
    return true;
}

StageResult StageJob::run_elsewhere() {
    Order order{.argv = command(),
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
        result = run_here(std::move(argv));
        if (result.status != Status::ran) return result;
        add_spills(kernels, std::exchange(result.exit.err, "") + result.exit.out);
    }
    result.exit.out = record::encode(kernels);
    return result;
}

cache::Facts StageJob::record(const StageResult& result) {
    if (run_) {
        auto expected = files_;
        append(expected, stage_.by_products);
        append(expected, workshop_.plan.strays);
        const cache::Sensitivity sensitivity{
            .to_clock = stage_.kind == StageKind::preprocess || stage_.kind == StageKind::host_compile,
            .to_file_dates = stage_.kind == StageKind::ptxas ||
                             (stage_.kind == StageKind::device_link && stage_.has_argument("-dlto"))};
        if (!facts_.merge(run_->facts(cache_.witness(), expected, sensitivity)))
            throw cache::Uncacheable("a tool changed during the build");
    }
    if (!is_new_) return facts_;
    const cache::Transcript transcript{result.exit.out, result.exit.err,
                                       std::max(result.saved_ms, static_cast<std::uint64_t>(result.duration_ms))};
    // Messages hold line numbers.
    const bool is_silent = transcript.out.empty() && transcript.err.empty();
    const bool ignores_lines =
        key_ignoring_lines_ && is_silent && !cache::records_lines(workshop_.workspace.path_of(files_[0]));
    store(ignores_lines ? *key_ignoring_lines_ : key_, files_, facts_, transcript);
    if (checkpoint_key_)
        store(*checkpoint_key_, {stage_.outputs.back()}, facts_, {.duration_ms = transcript.duration_ms});
    return facts_;
}

void StageJob::store(const Digest& key, const Words& files, const cache::Facts& facts,
                     const cache::Transcript& transcript) {
    cache::Result result{
        .label = concat(plan::name_of(stage_.kind), ' ', workshop_.plan.units[stage_.unit].source, ' ', stage_.arch),
        .facts = facts,
        .transcripts = {transcript}};
    for (const auto& file : files) result.files.push_back(workshop_.workspace.describe(file));
    cache_.remember(key, cache::Reach::shared, result, workshop_.workspace.paths_of(files));
}

}  // namespace cudac::execute
