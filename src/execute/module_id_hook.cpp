#include "execute/module_id_hook.hpp"

#include "execute/stage_run.hpp"
#include "plan/module_id.hpp"

namespace cudac::execute {
namespace {

constexpr std::string_view wrong_guess = "the module id is random after all";

Digest last_id_key(const StageRun& run) {
    const auto& source = run.context.graph.units[run.stage.unit].source;
    return os::Hasher().add("module id").add(run.context.working_directory).add(source).add(run.stage.seed).digest();
}

class ModuleIdHook : public StageHook {
  public:
    explicit ModuleIdHook(StageRun& run)
        : run_(run),
          workspace_(run.context.workspace),
          id_file_(run.stage.file(plan::Use::output, plan::Role::module_id)) {}

    std::optional<StageResult> prepare() override {
        // An id that is not random needs no seed of its own, and the command then stays the same from edit to edit.
        if (run_.stage.is(plan::kinds::cudafe) && !run_.notes.marks.contains(wrong_guess))
            last_id_ = last_module_id(run_);
        if (last_id_.empty() && is_exported())
            plan::make_seed_unique(run_.command, run_.context.graph, workspace_.describe(input()).digest);
        return std::nullopt;
    }

    void check(StageResult& result) override {
        if (result.status != Status::ran) return;
        const auto id = os::read_file_or_nothing(workspace_.path_of(id_file_));
        const bool is_random = plan::is_random(id, run_.command);
        if (const auto kept = is_random ? "" : id; kept != last_id_ && run_.stage.is(plan::kinds::cudafe))
            run_.context.cache.store().write(cache::EntryKind::note, last_id_key(run_), kept);
        if (!is_random) return;
        run_.provenance.random_seed = run_.command.option_value(plan::seed_option);
        if (!is_exported()) return;
        // An object with another name must not get this id from the cache.
        run_.dependencies.circumstances[cache::Circumstance::output_paths] = *run_.context.situation.output_paths;
        needs_own_seed_ = !last_id_.empty();
        if (needs_own_seed_) run_.notes.marks.insert(wrong_guess);
    }

    Verdict verdict() override { return needs_own_seed_ ? Verdict::refuted : Verdict::holds; }

  private:
    [[nodiscard]] std::string input() const { return run_.stage.file(plan::Use::input, plan::Role::preprocessed); }

    bool is_exported() {
        if (!is_exported_)
            is_exported_ = !input().empty() &&
                           plan::exports_module_id(run_.stage, os::MappedFile(workspace_.path_of(input())).bytes());
        return *is_exported_;
    }

    StageRun& run_;
    Workspace& workspace_;
    std::string id_file_;
    std::string last_id_;
    std::optional<bool> is_exported_;
    bool needs_own_seed_ = false;
};

}  // namespace

std::string last_module_id(const StageRun& run) {
    return run.context.cache.store().read(cache::EntryKind::note, last_id_key(run)).value_or("");
}

std::unique_ptr<StageHook> make_module_id_hook(StageRun& run) {
    if (run.stage.seed.empty() || run.stage.find(plan::Use::output, plan::Role::module_id) == nullptr) return nullptr;
    return std::make_unique<ModuleIdHook>(run);
}

}  // namespace cudac::execute
