// cicc waits for cudafe++ only to read the module id, which it can also work out for itself. So on a core that would
// otherwise be idle, cicc starts at once, with the id of the last build or with its own.
//
// Guard: its outputs are held back until its id proves to be that of cudafe++. If the two differ, as when only the host
// pass sees the source's first function, cicc runs again.
#include "execute/module_id_hook.hpp"
#include "execute/stage_run.hpp"
#include "os/path.hpp"
#include "shortcuts/shortcut.hpp"

namespace cudac::shortcuts {
namespace {

constexpr std::string_view early_cicc_name = "early_cicc";

/// The id that cicc used is one more of its outputs, so that a cached result says which id it is good for.
std::string used_id_file(const plan::Stage& cicc) { return path::name(cicc.outputs().at(0)) + ".module_id"; }

void make_module_id_optional(plan::Graph& graph, const Conditions& /*conditions*/) {
    for (auto& stage : graph.stages) {
        auto* id = stage.find(plan::Use::input, plan::Role::module_id);
        if (!stage.is(plan::kinds::cicc) || id == nullptr || stage.outputs().empty()) continue;
        id->is_optional = true;
        stage.arguments.push_back(plan::implicit_file(used_id_file(stage), plan::Use::output));
    }
}

class EarlyCicc : public execute::StageHook {
  public:
    explicit EarlyCicc(execute::StageRun& run)
        : run_(run),
          workspace_(run.context.workspace),
          real_id_(run.stage.file(plan::Use::input, plan::Role::module_id)),
          used_id_(used_id_file(run.stage)),
          is_early_(!run.control.is_ready(real_id_)) {}

    bool accepts(const cache::Result& cached) override {
        return !run_.control.is_ready(real_id_) || cached.files.back().digest == workspace_.describe(real_id_).digest;
    }

    std::optional<execute::StageResult> prepare() override {
        auto& command = run_.command;
        std::erase_if(command.arguments,
                      [&](const plan::Argument& each) { return each.is_implicit && each.value == used_id_; });
        is_early_ = !run_.control.is_ready(real_id_);
        auto& id = *command.find(plan::Use::input, plan::Role::module_id);
        id.value = used_id_;
        if (is_early_) run_.note_shortcut(early_cicc_name);
        // With an id to read, the command is the same whether cicc is early or not, and `resume` needs only one head.
        const auto known = is_early_ ? execute::last_module_id(run_) : os::read_file(workspace_.path_of(real_id_));
        if (!is_early_ || !known.empty()) {
            os::write_file(workspace_.path_of(used_id_), known);
            return std::nullopt;
        }
        id.use = plan::Use::output;
        command.arguments.insert(command.arguments.begin(), {"--gen_module_id_file"});
        return std::nullopt;
    }

    execute::Verdict verdict() override {
        if (!is_early_) return execute::Verdict::holds;
        if (!run_.control.is_ready(real_id_)) return execute::Verdict::undecided;
        const auto used = os::read_file_or_nothing(workspace_.path_of(used_id_));
        if (used.empty() && !has_ended_) return execute::Verdict::undecided;
        if (used != os::read_file(workspace_.path_of(real_id_))) return execute::Verdict::refuted;
        is_early_ = false;
        return execute::Verdict::holds;
    }

    void check(execute::StageResult& /*result*/) override { has_ended_ = true; }

  private:
    execute::StageRun& run_;
    execute::Workspace& workspace_;
    std::string real_id_;
    std::string used_id_;
    bool is_early_;  ///< The id in use has yet to be compared with the real one.
    bool has_ended_ = false;
};

std::unique_ptr<execute::StageHook> make_early_cicc(execute::StageRun& run) {
    const auto* id = run.stage.find(plan::Use::input, plan::Role::module_id);
    return id != nullptr && id->is_optional ? std::make_unique<EarlyCicc>(run) : nullptr;
}

}  // namespace

extern const Shortcut early_cicc{.name = early_cicc_name,
                                 .is_on_by_default = true,
                                 .rewrite = make_module_id_optional,
                                 .make_hook = make_early_cicc};

}  // namespace cudac::shortcuts
