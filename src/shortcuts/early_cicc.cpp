// cicc waits for cudafe++ only to read the module id, which it can also work out for itself. So on a core that would
// otherwise be idle, cicc starts at once, with its own id. Where that has not proved right before, it gets the id of
// the last build instead.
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
constexpr std::string_view was_refuted = "cicc had the wrong module id";
constexpr std::string_view worked_out = "cicc worked out the module id";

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
          is_unconfirmed_(!run.control.is_ready(real_id_)) {}

    bool accepts(const cache::Result& cached) override {
        return !run_.control.is_ready(real_id_) || cached.files.back().digest == workspace_.describe(real_id_).digest;
    }

    std::optional<execute::StageResult> prepare() override {
        auto& command = run_.command;
        std::erase_if(command.arguments,
                      [&](const plan::Argument& each) { return each.is_implicit && each.value == used_id_; });
        const bool is_early = !run_.control.is_ready(real_id_);
        auto& id = *command.find(plan::Use::input, plan::Role::module_id);
        id.value = used_id_;
        if (is_early) run_.note_shortcut(early_cicc_name);
        // `resume` needs a head for each command. So once an id is known, the command stays as it was in the first
        // build if it can, and does not depend on whether cicc is early.
        const auto known = is_early ? execute::last_module_id(run_) : os::read_file(workspace_.path_of(real_id_));
        uses_own_id_ = known.empty() ? is_early : !run_.notes.marks.contains(was_refuted) && has_worked_out_id();
        is_unconfirmed_ = is_early || uses_own_id_;
        if (!uses_own_id_) {
            os::write_file(workspace_.path_of(used_id_), known);
            return std::nullopt;
        }
        id.use = plan::Use::output;
        command.arguments.insert(command.arguments.begin(), {"--gen_module_id_file"});
        return std::nullopt;
    }

    execute::Verdict verdict() override {
        if (!is_unconfirmed_) return execute::Verdict::holds;
        if (!run_.control.is_ready(real_id_)) return execute::Verdict::undecided;
        const auto used = os::read_file_or_nothing(workspace_.path_of(used_id_));
        if (used.empty() && !has_ended_) return execute::Verdict::undecided;
        const auto real = os::read_file(workspace_.path_of(real_id_));
        is_unconfirmed_ = used != real;
        if (std::exchange(uses_own_id_, false) && has_worked_out_id() != (used == real))
            run_.context.cache.store().write(cache::EntryKind::note, note_key(), is_unconfirmed_ ? "" : worked_out);
        if (!is_unconfirmed_) return execute::Verdict::holds;
        run_.notes.marks.insert(was_refuted);
        run_.note_miss(early_cicc_name, std::string(was_refuted));
        return execute::Verdict::refuted;
    }

    void check(execute::StageResult& /*result*/) override { has_ended_ = true; }

  private:
    /// Not by the id: after an edit that changes it, an early cicc knows the old one and a late one the new.
    [[nodiscard]] Digest note_key() const {
        const auto& source = run_.context.graph.units[run_.stage.unit].source;
        return os::Hasher().add(early_cicc_name).add(run_.stage.arch).add(source).add(run_.stage.seed).digest();
    }

    /// Whether cicc came to this source's id by itself when it last tried.
    [[nodiscard]] bool has_worked_out_id() const {
        return run_.context.cache.store().read(cache::EntryKind::note, note_key()) == worked_out;
    }

    execute::StageRun& run_;
    execute::Workspace& workspace_;
    std::string real_id_;
    std::string used_id_;
    bool is_unconfirmed_;  ///< The id in use has not proved to be the real one.
    bool uses_own_id_ = false;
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
