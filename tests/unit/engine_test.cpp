// The engine as a whole, on a simulated machine with fake tools.
#include <csignal>

#include "../simulator/fake_call.hpp"
#include "engine/machine.hpp"
#include "engine/runner.hpp"
#include "testing.hpp"

namespace cudac {
namespace {

using simulator::FakeCall;
using simulator::FakeTool;

constexpr plan::StageKind fake_kind{.name = "fake", .cost = {100, 0, 0, 0}};
constexpr plan::StageKind long_kind{.name = "long", .cost = {9000, 0, 0, 0}};
constexpr plan::StageKind large_kind{.name = "large", .cost = {100, 0, 600, 0}};

/// Its one output has its name.
plan::Stage fake_stage(const std::string& name, const Words& inputs = {}, const plan::StageKind& kind = fake_kind) {
    plan::Stage stage{.kind = &kind, .part = name, .tool = name};
    for (const auto& file : inputs) stage.arguments.push_back(plan::implicit_file(file, plan::Use::input));
    stage.arguments.push_back(plan::implicit_file(name, plan::Use::output));
    return stage;
}

struct Simulated {
    simulator::Simulation simulation;
    std::deque<FakeCall> calls;
    std::map<std::string, std::deque<FakeTool>> tools;  ///< For a stage's attempts. The last serves for all later ones.
    Words launches;                                     ///< "MS NAME" for each.

    FakeCall& add_call(std::vector<plan::Stage> stages) {
        auto& call = calls.emplace_back();
        call.graph.stages = std::move(stages);
        call.graph.deliverables = {{call.graph.stages.back().tool, "result"}};
        call.limits.allowance.jobs = simulation.cores;
        call.tool_of = [this](const launch::Attempt& attempt) {
            launches.push_back(fmt::format("{:.0f} {}", simulation.now_ms(), attempt.stage.tool));
            auto& script = tools[attempt.stage.tool];
            auto tool = script.empty() ? FakeTool() : script.front();
            if (script.size() > 1) script.pop_front();
            return tool;
        };
        return call;
    }

    void run() {
        launches.clear();
        std::vector<std::function<void()>> processes;
        processes.reserve(calls.size());
        for (auto& call : calls) processes.emplace_back([&] { call.run(simulation); });
        simulation.run(processes);
    }

    [[nodiscard]] std::uint64_t start_of(const std::string& name) const {
        const auto found = std::ranges::find_if(launches, [&](const auto& line) { return line.ends_with(' ' + name); });
        REQUIRE(found != launches.end());
        return leading_number(*found);
    }
};

/// Gives each line of the stage "list" a stage of its own, and joins their outputs.
engine::Expansion expand_list(const launch::Site& site, launch::Attempt& attempt, launch::Draft& /*draft*/) {
    if (attempt.stage.tool != "list") return {};
    engine::Expansion expansion;
    Words parts;
    for (const auto& line : split(os::read_file(site.workspace.path_of("list")), "\n")) {
        parts.push_back(fmt::format("part{}", parts.size()));
        expansion.more.push_back(fake_stage(parts.back()));
        expansion.more.back().arguments.push_back({line});
    }
    expansion.more.push_back(fake_stage("joined", parts));
    return expansion;
}

constexpr engine::Pass list_expander{.name = "expander", .review = expand_list};

FakeCall& add_expanding_call(Simulated& simulated, const Words& lines) {
    auto list = fake_stage("list");
    append(list.arguments,
           {{os::digest_of(join(lines, " ")).hex()}, plan::implicit_file("joined", plan::Use::promise)});
    simulated.tools["list"] = {{.content = join(lines, "\n")}};
    simulated.calls.clear();
    auto& call = simulated.add_call({list, fake_stage("last", {"joined"})});
    call.passes = {&list_expander};
    return call;
}

plan::Stage guessing_stage() {
    auto stage = fake_stage("guess", {"truth"});
    stage.arguments[0].is_optional = true;
    stage.guard = {"truth", "guess", {"guessing", "it was wrong"}};
    return stage;
}

}  // namespace

TEST_CASE_METHOD(Simulated, "one stage expands into 100, and after one input has changed, 99 are hits") {
    const os::TemporaryDirectory cache(os::Environment().temporary_directory());
    simulation.cores = 10;
    Words lines;
    for (int i = 0; i < 100; ++i) lines.push_back(fmt::format("kernel{}", i));
    const auto count_parts = [&](launch::Status status) {
        return std::ranges::count_if(calls[0].execution.added, [&](const auto& added) {
            return added.stage.tool.starts_with("part") && added.result.status == status;
        });
    };

    add_expanding_call(*this, lines).cache_directory = cache.path();
    run();
    CHECK(count_parts(launch::Status::ran) == 100);
    CHECK(calls[0].ended_ms == 100 + 10 * 100 + 100 + 100);
    CHECK(calls[0].delivered["last"] == "last joined " + join(lines, " "));

    lines[42] = "edited";
    add_expanding_call(*this, lines).cache_directory = cache.path();
    run();
    CHECK(count_parts(launch::Status::cached) == 99);
    CHECK(launches == Words{"1300 list", "1400 part42", "1500 joined", "1600 last"});
    CHECK(calls[0].delivered["last"] == "last joined " + join(lines, " "));
}

TEST_CASE_METHOD(Simulated, "an added stage that fails is the failure of the planned one, and ends the others") {
    auto& call = add_expanding_call(*this, {"a", "b", "c"});
    tools["part0"] = {{.ms = 9000}};
    tools["part1"] = {{.exit = {.code = 3, .err = "broken"}}};
    run();
    REQUIRE(call.execution.failure == 0);
    CHECK(call.execution.stages[0].exit.code == 3);
    CHECK(call.execution.stages[0].exit.err == "broken");
    CHECK(call.ended_ms < 300);
}

TEST_CASE_METHOD(Simulated, "a guess is held back on no core until its guard holds, or else the plain stage runs") {
    const bool is_right = GENERATE(true, false);
    tools["truth"] = {{.ms = 400, .content = "id"}};
    tools["guess"] = {{.content = is_right ? "id" : "other"}, {.content = "id"}};
    auto& call = add_call({fake_stage("truth"), guessing_stage(), fake_stage("first"), fake_stage("second", {"first"}),
                           fake_stage("reader", {"guess"})});
    run();
    CHECK(call.delivered["reader"] == "reader id");
    Words expected{"0 truth", "0 first", "100 second", "200 guess"};
    append(expected, is_right ? Words{"400 reader"} : Words{"400 guess", "500 reader"});
    CHECK(launches == expected);
    CHECK(call.execution.stages[1].missed.size() == (is_right ? 0 : 1));
}

TEST_CASE_METHOD(Simulated, "a stage that has made no guess in time starts over, and one that is too early waits") {
    static constexpr engine::Pass impatient{.prepare = [](const launch::Site&, launch::Attempt& attempt) {
        attempt.must_guess_in_time = attempt.is_early;
    }};
    static constexpr engine::Pass patient{
        .prepare = [](const launch::Site&, launch::Attempt& attempt) { attempt.is_too_early = attempt.is_early; }};
    const bool waits = GENERATE(false, true);
    tools["truth"] = {{.ms = 400, .content = "id"}};
    tools["guess"] = {{.ms = 9000, .content = "id"}};
    auto& call = add_call({fake_stage("truth"), guessing_stage()});
    call.passes = {waits ? &patient : &impatient};
    run();
    CHECK(call.delivered["guess"] == "id");
    CHECK(launches.size() == (waits ? 2 : 3));
    CHECK(call.ended_ms >= 9400);
    CHECK(call.ended_ms < 9800);
}

TEST_CASE_METHOD(Simulated, "a run whose snapshot is doubted is retried without one, and its time is counted") {
    auto stage = fake_stage("a");
    stage.may_resume = true;
    auto& call = add_call({stage});
    call.tool_of = [](const launch::Attempt& attempt) {
        return attempt.stage.may_resume ? FakeTool{.ending = launch::Ending::doubted, .content = "wrong"} : FakeTool();
    };
    run();
    CHECK(call.delivered["a"] == "a");
    CHECK(call.execution.stages[0].spent_ms == 200);
}

TEST_CASE_METHOD(Simulated, "a run that is doubted after it has handed on an output sends the call to nvcc") {
    auto stage = fake_stage("a");
    stage.early_output = {"a", [](std::string_view) { return true; }, "early"};
    tools["a"] = {{.ending = launch::Ending::doubted, .content = "text"}};
    auto& call = add_call({stage, fake_stage("reader", {"a"})});
    std::string error;
    simulation.run({[&] { error = error_of([&] { call.run(simulation); }); }});
    CHECK(start_of("reader") == 0);
    CHECK(error == "fake must run again, but its output is in use");
}

TEST_CASE_METHOD(Simulated, "a stage that waits for a snapshot leaves its core to others, and does not wait for ever") {
    simulation.cores = 1;
    const double made_at_ms = GENERATE(1000, 1e9);
    tools["waiter"] = {{.is_due = [&] { return simulation.now_ms() >= made_at_ms; }}, {}};
    add_call({fake_stage("waiter"), fake_stage("other")});
    run();
    CHECK(launches == Words{"0 waiter", "0 other", made_at_ms == 1000 ? "1000 waiter" : "120000 waiter"});
}

TEST_CASE_METHOD(Simulated, "a stage that was killed runs again alone only if the kernel killed for memory") {
    simulation.has_killed_for_memory = GENERATE(true, false);
    tools["killed"] = {{.exit = {.code = 128 + SIGKILL, .signal = SIGKILL}}, {}};
    tools["other"] = {{.ms = 400}};
    auto& call = add_call({fake_stage("other"), fake_stage("killed")});
    run();
    CHECK(call.execution.failure.has_value() != simulation.has_killed_for_memory);
    CHECK(has(launches, "400 killed") == simulation.has_killed_for_memory);
}

TEST_CASE_METHOD(Simulated, "a tool with threads gets the idle cores, and takes over that of a stage which ends") {
    simulation.cores = 4;
    auto threaded = fake_stage("threaded", {}, long_kind);
    threaded.most_cores = 8;
    unsigned cores = 0;
    add_call({threaded, fake_stage("other")}).tool_of = [&](const launch::Attempt& attempt) {
        cores = std::max(cores, attempt.cores);
        return FakeTool{.ms = attempt.cores > 1 ? 1000.0 : 100.0};
    };
    tools["before"] = {{.ms = 300}};
    add_call({fake_stage("before"), fake_stage("a", {"before"}), fake_stage("b", {"before"})});
    run();
    CHECK(cores == 4);
    CHECK(start_of("b") == start_of("a") + 100);
}

TEST_CASE_METHOD(Simulated, "of two builds, the one with the longer chain gets the core that a third gives back") {
    simulation.cores = 3;
    const bool is_first_longer = GENERATE(true, false);
    for (const auto* name : {"a1", "a2", "b1", "b2"}) tools[name] = {{.ms = 2000}};
    tools["brief"] = {{.ms = 500}};
    add_call({fake_stage("brief")});
    for (const std::string name : {"a", "b"}) {
        const auto& kind = (name == "a") == is_first_longer ? long_kind : fake_kind;
        add_call({fake_stage(name + "1", {}, kind), fake_stage(name + "2", {}, kind)});
    }
    // All three have their first stage before any asks for a second.
    calls[0].limits.allowance.jobs = 1;
    for (auto* call : {&calls[1], &calls[2]}) {
        const auto first = call->graph.stages[0].tool + "0";
        for (auto& stage : call->graph.stages) stage.arguments.push_back(plan::implicit_file(first, plan::Use::input));
        call->graph.stages.insert(call->graph.stages.begin(), fake_stage(first));
    }
    run();
    CHECK(start_of(is_first_longer ? "a2" : "b2") < 600);
    CHECK(start_of(is_first_longer ? "b2" : "a2") > 2000);
}

TEST_CASE_METHOD(Simulated, "two builds with cores to spare take turns at memory that holds only one stage") {
    simulation.cores = 8;
    simulation.memory_kb = 1000 << 10U;
    for (const std::string name : {"a", "b"}) {
        tools[name + "1"] = tools[name + "2"] = {{.ms = 1000, .memory_kb = 600 << 10U}};
        add_call({fake_stage(name + "1", {}, large_kind), fake_stage(name + "2", {}, large_kind)});
    }
    run();
    CHECK(launches.size() == 4);
    CHECK(simulation.peak_kb == 600 << 10U);
    CHECK(start_of("b1") < start_of("a2"));
    CHECK(simulation.now_ms() < 4200);
}

TEST_CASE_METHOD(Simulated, "when stages outgrow their forecast, the younger gives way before the limit is reached") {
    simulation.memory_kb = 580 << 10U;
    tools["a"] = tools["b"] = {{.ms = 1500, .memory_kb = 400 << 10U, .grows = true}};
    add_call({fake_stage("a")});
    add_call({fake_stage("before"), fake_stage("b", {"before"})});
    run();
    REQUIRE(launches.size() == 4);
    CHECK(launches.back().ends_with(" b"));
    CHECK(simulation.peak_kb <= simulation.memory_kb);
    CHECK(calls[1].delivered["b"] == "b before");
}

TEST_CASE("a job can be cancelled between its end and the scheduler's hearing of that") {
    const Stopwatch clock;
    const auto machine = engine::make_real_machine(clock, [] { return false; });
    const auto runner = engine::make_thread_runner(*machine);
    runner->start(0, {.work = [](engine::JobControl&) { return engine::Outcome::succeeded; }}, false);
    while (runner->wait(1).empty()) continue;
    CHECK_NOTHROW(runner->request_stop(0));
}

}  // namespace cudac
