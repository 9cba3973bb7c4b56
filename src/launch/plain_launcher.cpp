#include "launch/plain_launcher.hpp"

#include "launch/process_run.hpp"
#include "launch/resources.hpp"

namespace cudac::launch {
namespace {

class BuiltinRun : public Run {
  public:
    BuiltinRun(const Site& site, const plan::Stage& stage) : site_(site), stage_(stage) {}

    Draft execute(const Monitor& /*monitor*/) override {
        stage_.builtin(stage_, site_.graph, site_.workspace.directory());
        return {.result = {Status::ran}};
    }

  private:
    const Site& site_;
    const plan::Stage& stage_;
};

class RemoteRun : public Run {
  public:
    RemoteRun(const Site& site, const Attempt& attempt, Dispatcher& dispatcher)
        : site_(site), attempt_(attempt), dispatcher_(dispatcher) {}

    Draft execute(const Monitor& monitor) override {
        const auto& command = attempt_.command;
        try {
            auto response = dispatcher_.send({.argv = command.argv(),
                                              .variables = attempt_.variables,
                                              .inputs = command.inputs(),
                                              .outputs = command.outputs(),
                                              .by_products = command.by_products()},
                                             site_.workspace, monitor.stop);
            const os::Exit exit{
                .peak_rss_kb = response.peak_rss_kb, .out = response.transcript.out, .err = response.transcript.err};
            return {.result = {.status = Status::ran, .exit = exit, .is_remote = true},
                    .dependencies = std::move(response.dependencies)};
        } catch (const NotSent&) {
            return {Ending::not_sent};
        }
    }

  private:
    const Site& site_;
    const Attempt& attempt_;
    Dispatcher& dispatcher_;
};

}  // namespace

std::unique_ptr<Run> make_plain_run(const Site& site, Attempt& attempt, Dispatcher& dispatcher) {
    if (attempt.stage.builtin != nullptr) return std::make_unique<BuiltinRun>(site, attempt.stage);
    if (attempt.is_remote) return std::make_unique<RemoteRun>(site, attempt, dispatcher);
    if (attempt.stage.is(plan::kinds::resources)) return make_resources_run(site, attempt);
    return std::make_unique<ProcessRun>(site, attempt);
}

}  // namespace cudac::launch
