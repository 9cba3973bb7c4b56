#include "execute/module_id_hook.hpp"

#include "execute/stage_run.hpp"
#include "plan/module_id.hpp"

namespace cudac::execute {
namespace {

class ModuleIdHook : public StageHook {
  public:
    explicit ModuleIdHook(StageRun& run) : run_(run) {}

    std::optional<StageResult> prepare() override {
        auto& workspace = run_.context.workspace;
        const auto input = run_.stage.file(plan::Use::input, plan::Role::preprocessed);
        is_exported_ =
            !input.empty() && plan::exports_module_id(run_.stage, os::MappedFile(workspace.path_of(input)).bytes());
        if (is_exported_) plan::make_seed_unique(run_.command, run_.context.graph, workspace.describe(input).digest);
        return std::nullopt;
    }

    void check(StageResult& result) override {
        if (result.status != Status::ran) return;
        const auto file = run_.context.workspace.path_of(run_.stage.file(plan::Use::output, plan::Role::module_id));
        if (!plan::is_random(os::read_file_or_nothing(file), run_.command)) return;
        run_.provenance.random_seed = run_.command.option_value(plan::seed_option);
        // An object with another name must not get this id from the cache.
        if (is_exported_)
            run_.dependencies.circumstances[cache::Circumstance::output_paths] = *run_.context.situation.output_paths;
    }

  private:
    StageRun& run_;
    bool is_exported_ = false;
};

}  // namespace

std::unique_ptr<StageHook> make_module_id_hook(StageRun& run) {
    if (run.stage.seed.empty() || run.stage.find(plan::Use::output, plan::Role::module_id) == nullptr) return nullptr;
    return std::make_unique<ModuleIdHook>(run);
}

}  // namespace cudac::execute
