// The host compile needs only cicc's stub, which is complete once cicc's front end is. So it starts then, and runs
// beside cicc's optimiser.
//
// Guard: when cicc has ended, the stub must still be the one that was handed on. If not, the call goes to plain nvcc.
#include "execute/stage_run.hpp"
#include "os/io.hpp"
#include "shortcuts/shortcut.hpp"

namespace cudac::shortcuts {
namespace {

constexpr std::string_view early_stub_name = "early_stub";

/// The stub that a running cicc has written; empty until its front end has written all of it.
/// cicc would keep the end in a buffer until it exits, but the tracer has it flushed.
std::string finished_stub(const execute::StageRun& run) {
    auto stub =
        os::read_file_or_nothing(run.context.workspace.path_of(run.stage.file(plan::Use::output, plan::Role::stub)));
    return contains(stub, "__cudaRegisterBinary(") && trim(stub).ends_with("diagnostic pop") ? stub : "";
}

class EarlyStub : public execute::StageHook {
  public:
    explicit EarlyStub(execute::StageRun& run) : run_(run) {}

    std::optional<execute::StageResult> poll(os::Process& /*tool*/) override {
        if (!handed_on_.empty()) return std::nullopt;
        handed_on_ = finished_stub(run_);
        if (handed_on_.empty()) return std::nullopt;
        run_.announce_early(run_.stage.file(plan::Use::output, plan::Role::stub));
        run_.note_shortcut(early_stub_name);
        return std::nullopt;
    }

    void check(execute::StageResult& /*result*/) override {
        if (!handed_on_.empty() && handed_on_ != finished_stub(run_))
            throw NotUnderstood("cicc changed its stub after its front end had finished");
    }

  private:
    execute::StageRun& run_;
    std::string handed_on_;
};

std::unique_ptr<execute::StageHook> make_early_stub(execute::StageRun& run) {
    const auto* stub = run.stage.find(plan::Use::output, plan::Role::stub);
    return stub != nullptr && !stub->is_by_product && run.context.cache.is_on() ? std::make_unique<EarlyStub>(run)
                                                                                : nullptr;
}

}  // namespace

extern const Shortcut early_stub{.name = early_stub_name, .is_on_by_default = true, .make_hook = make_early_stub};

}  // namespace cudac::shortcuts
