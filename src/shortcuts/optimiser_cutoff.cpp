#include "shortcuts/optimiser_cutoff.hpp"

#include "shortcuts/cicc_front_end.hpp"
#include "shortcuts/shortcut.hpp"

namespace cudac::shortcuts {
namespace {

constexpr std::string_view cutoff_name = "optimiser_cutoff";

/// The toolkits, and the optimiser's options, that the shortcut has been tested with.
bool is_tested(const plan::Stage& cicc, toolkit::Version version) {
    if (!is_one_of(version.text(), {"12.0", "12.4", "12.9", "13.0", "13.2"})) return false;
    return std::all_of(cicc.arguments.begin(), cicc.arguments.end(), [](const plan::Argument& argument) {
        const auto& word = argument.value;
        if (!argument.is_flag()) return argument.option != "-olto";
        if (word.starts_with("--"))
            return !starts_with_any(word, {"--emit", "--debug", "--device-syntax", "--split", "--time"});
        return !word.starts_with('-') ||
               is_one_of(word, {"-m64", "-tused", "-w", "-fast-math", "-generate-line-info", "-maxreg"}) ||
               starts_with_any(word, {"-ftz=", "-prec_div=", "-prec_sqrt=", "-fmad="});
    });
}

/// The second run of the front end. It has a workspace of its own, so its command names the same paths as the real one.
/// The real run cannot be asked for the IR instead: with -olto, cicc makes other PTX than nvcc's for some kernels.
struct FrontEndRun {
    FrontEndRun(const execute::StageRun& run)
        : command(run.command),
          variables(run.variables),
          real(run.context.workspace),
          environment(run.context.environment) {}

    execute::Outcome work(execute::JobControl& control) {
        workspace.emplace(environment);
        for (const auto& file : command.inputs()) os::replace_with_link(workspace->path_of(file), real.path_of(file));
        command.arguments.push_back({"-lto"});
        os::Process process(workspace->launch_of(command.argv(), variables));
        while (process.pump()) {
            if (control.stop_token().stop_requested()) return execute::Outcome::cancelled;
        }
        exit = process.wait();
        Words files;
        for (const auto role : {plan::Role::ptx, plan::Role::device_text, plan::Role::stub})
            files.push_back(workspace->path_of(command.file(plan::Use::output, role)));
        if (exit.ok() && std::all_of(files.begin(), files.end(), os::is_file)) {
            digest = digest_of_front_end(files);
            has_succeeded = true;
        }
        return execute::Outcome::succeeded;
    }

    plan::Stage command;
    execute::Variables variables;
    const execute::Workspace& real;
    const os::Environment& environment;
    // The real cicc's thread reads these only once `has_succeeded` is set.
    std::optional<execute::Workspace> workspace;
    os::Exit exit;
    Digest digest;
    std::atomic<bool> has_succeeded = false;
};

class OptimiserCutoff : public execute::StageHook {
  public:
    explicit OptimiserCutoff(execute::StageRun& run)
        : run_(run), ptx_(run.stage.file(plan::Use::output, plan::Role::ptx)) {}

    std::optional<execute::StageResult> poll(os::Process& tool) override {
        if (!second_ && !finished_stub(run_).empty()) start_second_run();
        if (action_ || !second_ || !second_->has_succeeded) return std::nullopt;
        action_ = run_.action_for(os::Hasher().add(cutoff_name).add(second_->digest).digest());
        // The real cicc is still running, so the PTX goes beside the second run's files until it has been stopped.
        auto result = run_.find(*action_, *second_->workspace, {ptx_});
        if (!result) return std::nullopt;
        tool.kill();
        tool.wait();
        for (const auto& file : run_.command.outputs())
            os::copy_file(second_->workspace->path_of(file), run_.context.workspace.path_of(file));
        run_.note_shortcut(cutoff_name);
        result->exit = second_->exit;
        result->reason = "its front end ran, and the optimiser's result was cached";
        return result;
    }

    void store(const execute::StageResult& result) override {
        // What the optimiser prints would be lost on a build that skips it.
        if (action_ && result.exit.out == second_->exit.out && result.exit.err == second_->exit.err)
            run_.put(*action_, result, {ptx_});
    }

  private:
    void start_second_run() {
        constexpr std::uint64_t memory_per_input_byte = 150;
        second_ = std::make_shared<FrontEndRun>(run_);
        const auto input = run_.context.workspace.path_of(run_.stage.file(plan::Use::input, plan::Role::preprocessed));
        const execute::Demand demand{os::status(input).stamp.size * memory_per_input_byte / 1024};
        run_.control.add(
            {{.label = "the second run of cicc's front end",
              .group = run_.stage.unit,
              .need = execute::Need::spare_core,
              .inputs = run_.stage.inputs(),
              .demand = [demand] { return execute::Demand(demand); },
              .work = [second = second_](execute::JobControl& control) { return second->work(control); }}});
    }

    execute::StageRun& run_;
    std::string ptx_;
    std::shared_ptr<FrontEndRun> second_;
    std::optional<cache::Action> action_;
};

std::unique_ptr<execute::StageHook> make_optimiser_cutoff(execute::StageRun& run) {
    const auto& stage = run.stage;
    const bool applies = run.context.cache.is_on() && stage.is(plan::kinds::cicc) &&
                         stage.find(plan::Use::input, plan::Role::module_id) != nullptr &&
                         stage.find(plan::Use::output, plan::Role::stub) != nullptr &&
                         is_tested(stage, run.context.graph.version);
    return applies ? std::make_unique<OptimiserCutoff>(run) : nullptr;
}

}  // namespace

Digest digest_of_front_end(const Words& paths) {
    os::Hasher hasher;
    for (const auto& path : paths) hasher.add(os::digest_of_file(path));
    return hasher.digest();
}

extern const Shortcut optimiser_cutoff{
    .name = cutoff_name, .is_on_by_default = false, .make_hook = make_optimiser_cutoff};

}  // namespace cudac::shortcuts
