#include "driver/idle_heads.hpp"

#include <random>

#include "driver/planning.hpp"
#include "launch/process_run.hpp"
#include "os/interception.hpp"
#include "os/path.hpp"
#include "os/signals.hpp"
#include "snapshot/launcher.hpp"
#include "support/log.hpp"
#include "support/record.hpp"

namespace cudac::driver {
namespace {

struct HeadsJob {
    std::uint32_t number = 0;  ///< Of the compile.
    Words settings;
    Mode mode = Mode::drop_in;
    Words argv;
    Words destinations;
    bool only_reads_device_code = false;

    static auto fields(auto& self) {
        return std::tie(self.number, self.settings, self.mode, self.argv, self.destinations,
                        self.only_reads_device_code);
    }
};

bool is_front_end(std::string_view kind) { return kind == plan::kinds::cudafe.name || kind == plan::kinds::cicc.name; }

/// Each of these stages gets the command that it would have in a build, since a head serves only that.
void run_for_heads(const plan::Graph& graph, Session& session, const std::function<bool()>& is_wanted) {
    launch::Workspace workspace(session.environment);
    const launch::Site site{session.context, graph, workspace};
    for (const auto& stage : graph.stages) {
        if (!stage.is(plan::kinds::preprocess) && !is_front_end(stage.kind->name)) continue;
        launch::Attempt attempt{.stage = stage, .variables = graph.variables, .may_be_postponed = false};
        for (const auto* pass : session.shortcuts.passes()) {
            if (pass->prepare != nullptr) pass->prepare(site, attempt);
        }
        // No later one of these reads what cicc writes.
        const bool needs_outputs = !stage.is(plan::kinds::cicc);
        const launch::Monitor monitor{
            [&](const launch::Pulse& pulse) { return is_wanted() && (needs_outputs || pulse.is_making_head); }};
        auto run = snapshot::make_resumed_run(site, attempt);
        if (!run) run = std::make_unique<launch::ProcessRun>(site, attempt);
        const auto draft = run->execute(monitor);
        if (!is_wanted() || (needs_outputs && draft.result.status != launch::Status::ran)) return;
    }
}

}  // namespace

IdleHeads::IdleHeads(const plan::Graph& graph, const Session& session) : session_(session) {
    const auto could_resume = [](const plan::Stage& stage) {
        return stage.may_resume && is_front_end(stage.kind->name);
    };
    const auto& settings = session.settings;
    if (!settings.resume_when_idle || settings.resume_idle_timeout == 0 || !session.environment.get("CI").empty() ||
        std::ranges::none_of(graph.stages, could_resume))
        return;
    store_.emplace(settings.cache_dir, settings.resume_memory_limit());
    number_ = std::random_device()() | 1U;
    // A temporary folder is about to go, and a mode has stages that only the engine can run.
    is_alone_ = store_->begin_compile(number_) && graph.folder_aliases.empty() && graph.modes.empty();
}

IdleHeads::~IdleHeads() {
    if (store_) store_->end_compile(number_);
}

void IdleHeads::offer(const Invocation& invocation, const CallResult& result) const {
    if (!is_alone_ || !session_.listener.on_compiled_alone || !store_->obstacle().empty() ||
        !store_->is_latest_compile(number_))
        return;
    std::set<std::string> sources;
    for (const auto& stage : result.plan.stages) {
        if (is_front_end(stage.kind)) sources.insert(stage.source);
    }
    bool lacked_head = false;
    for (std::size_t index = 0; index < result.stages.size(); ++index) {
        const auto& stage = result.stages[index];
        lacked_head =
            lacked_head || (is_front_end(result.plan.stages[index].kind) && stage.status == launch::Status::ran &&
                            !has(stage.shortcuts, snapshot::resume_name));
    }
    if (sources.size() == 1 && lacked_head)
        session_.listener.on_compiled_alone(
            record::encode(HeadsJob{number_, session_.given_settings, invocation.mode, invocation.call.argv(),
                                    invocation.destinations, invocation.only_reads_device_code}));
}

void start_making_heads(const std::string& job) {
    try {
        auto environment = os::without_interceptor(os::Environment::current());
        const os::TemporaryDirectory scratch(environment.temporary_directory());
        const auto file = path::join(scratch.path(), "job");
        os::write_file(file, job);
        const auto input = os::open_file(file, os::Opening::to_read);
        // They name descriptors that it closes.
        for (const auto* name : {"MAKEFLAGS", "CARGO_MAKEFLAGS"}) environment.variables.erase(name);
        // The caller may be about to remove its own.
        environment.variables["TMPDIR"] = os::user_runtime_directory();
        os::run({{os::own_executable(), std::string(make_heads_option)}, environment, {{input.number(), 0}}});
    } catch (const Failure& error) {
        log::debug("no head is made while idle: {}", error.what());
    }
}

int make_heads() {
    constexpr unsigned patience_ms = 1000;
    auto job = record::decode<HeadsJob>(os::read_file("/dev/stdin"));
    if (!job || job->argv.empty()) throw UsageError(fmt::format("{} is for cudac's own use", make_heads_option));
    os::leave_caller();
    os::sleep_ms(patience_ms);
    job->settings.emplace_back("cache.remote=");
    const bool ignores_theano = job->mode == Mode::drop_in;
    // A cache that has been removed meanwhile must not come back.
    if (!os::is_directory(load_settings(job->settings, os::Environment::current(), ignores_theano).cache_dir)) return 0;
    Session session(job->settings, ignores_theano, {});
    const snapshot::HeadStore store(session.settings.cache_dir, 0);
    const auto is_wanted = [&] { return store.is_latest_compile(job->number); };
    if (!is_wanted()) return 0;
    session.note_call_of(job->argv[0]);
    const Invocation invocation{
        .mode = job->mode,
        .call = flags::make_call(job->argv[0], flags::read_items({job->argv.begin() + 1, job->argv.end()}),
                                 session.environment),
        .destinations = job->destinations,
        .only_reads_device_code = job->only_reads_device_code};
    launch::ToolQuery query(session.context);
    const auto planned = plan_call(invocation, session, query);
    if (const auto* call = std::get_if<PlannedCall>(&planned)) run_for_heads(call->graph, session, is_wanted);
    log::debug("the work on heads while idle has ended");
    return 0;
}

}  // namespace cudac::driver
