#include "engine/scheduler.hpp"

#include "engine/ordered_output.hpp"

#include <deque>

#include "testing.hpp"

namespace cudac {
namespace {

using engine::Job;
using engine::JobId;
using engine::Need;
using engine::Outcome;

/// What a job does on the fake runner, in ticks of a clock of its own. A job that succeeds makes a file named after it.
struct Script {
    unsigned ticks = 1;
    std::deque<Outcome> outcomes = {};  ///< Of its first attempts. The next one succeeds.
    /// Events after its first tick.
    std::function<std::vector<engine::Event>(JobId)> early = {};
};

class FakeRunner : public engine::Runner {
  public:
    std::map<std::string, Script> scripts;
    Words log;  ///< "TICK LABEL" for each start, with "elsewhere" or "stopped" after it where that applies.

    void start(JobId id, const Job& job, bool is_remote) override {
        log.push_back(fmt::format("{} {}{}", now_, job.label, is_remote ? " elsewhere" : ""));
        running_[id] = {job.label, now_};
    }

    void request_stop(JobId id) override {
        auto& run = running_.at(id);
        if (!std::exchange(run.is_stopped, true)) log.push_back(fmt::format("{} {} stopped", now_, run.label));
    }

    std::vector<engine::Event> wait(unsigned /*moment_ms*/) override {
        REQUIRE(++now_ < 10'000);
        std::vector<engine::Event> events;
        std::erase_if(running_, [&](const auto& entry) {
            const auto& [id, run] = entry;
            auto& script = scripts[run.label];
            if (script.early && now_ == run.since + 1) append(events, script.early(id));
            if (!run.is_stopped && now_ < run.since + script.ticks) return false;
            auto outcome = run.is_stopped ? Outcome::cancelled : Outcome::succeeded;
            if (!run.is_stopped && !script.outcomes.empty()) {
                outcome = script.outcomes.front();
                script.outcomes.pop_front();
            }
            if (outcome == Outcome::succeeded) events.emplace_back(engine::FilesReady{{run.label}});
            events.emplace_back(engine::JobFinished{id, outcome});
            return true;
        });
        return events;
    }

  private:
    struct Run {
        std::string label;
        unsigned since = 0;
        bool is_stopped = false;
    };
    unsigned now_ = 0;
    std::map<JobId, Run> running_;
};

class FakeTokens : public engine::TokenPool {
  public:
    unsigned cores = 2;
    std::uint64_t memory_kb = 100;
    unsigned held = 0;
    unsigned most_held = 0;

    Grant try_take(const engine::Demand& demand, bool /*is_spare*/) override {
        const auto wanted_kb = demand.memory_kb;
        if (held >= cores || (held > 0 && used_kb_ + wanted_kb > memory_kb)) return {nullptr, "no room"};
        return {std::make_unique<Held>(*this, wanted_kb)};
    }
    void run_one_at_a_time() override { cores = 1; }
    [[nodiscard]] bool is_one_at_a_time() const override { return cores == 1; }

  private:
    struct Held : engine::Token {
        Held(FakeTokens& owner, std::uint64_t size) : pool(owner), kb(size) {
            pool.most_held = std::max(pool.most_held, ++pool.held);
            pool.used_kb_ += kb;
        }
        ~Held() override {
            --pool.held;
            pool.used_kb_ -= kb;
        }
        FakeTokens& pool;
        std::uint64_t kb;
    };
    std::uint64_t used_kb_ = 0;
};

struct Schedule {
    FakeRunner runner;
    FakeTokens tokens;
    engine::SchedulingPolicy policy;
    std::deque<Job> jobs;

    /// Jobs are in the order in which they are added.
    Job& add(const std::string& label, Words inputs = {}, Script script = {}) {
        runner.scripts[label] = std::move(script);
        return jobs.emplace_back(Job{.label = label, .order = jobs.size(), .inputs = std::move(inputs)});
    }

    std::optional<std::size_t> run() {
        const auto failure = engine::run_jobs({jobs.begin(), jobs.end()}, runner, tokens, policy);
        CHECK(tokens.held == 0);
        return failure;
    }
};

auto demanding(std::uint64_t memory_kb, bool can_travel = false) {
    return [=] { return engine::Demand{memory_kb, can_travel}; };
}

}  // namespace

TEST_CASE_METHOD(Schedule, "a job starts when its inputs are ready, beside the others") {
    add("a");
    add("b", {"a"}, {3});
    add("c", {"a"});
    add("d", {"b", "c"});
    CHECK_FALSE(run());
    CHECK(runner.log == Words{"0 a", "1 b", "1 c", "4 d"});
}

TEST_CASE_METHOD(Schedule, "the longest chain gets the core first") {
    tokens.cores = 1;
    add("short").chain_ms = 1;
    add("long").chain_ms = 9;
    add("also short").chain_ms = 1;
    run();
    CHECK(runner.log == Words{"0 long", "1 short", "2 also short"});
}

TEST_CASE_METHOD(Schedule, "a job that lacks an optional input takes only a core that no other wants") {
    add("id", {}, {2});
    auto& early = add("early");
    early.optional_inputs = {"id"};
    early.chain_ms = 99;
    add("other");
    run();
    CHECK(runner.log == Words{"0 id", "0 other", "1 early"});
}

TEST_CASE_METHOD(Schedule, "a file can be ready, and a core free, before the job has finished") {
    tokens.cores = 1;
    add("a", {}, {.ticks = 5, .early = [](JobId id) {
                      return std::vector<engine::Event>{engine::FilesReady{{"part"}}, engine::CoreReleased{id}};
                  }});
    add("b", {"part"});
    run();
    CHECK(runner.log == Words{"0 a", "1 b"});
}

TEST_CASE_METHOD(Schedule, "smaller jobs do not overtake one that waits for memory") {
    tokens.cores = 3;
    add("first", {}, {2}).demand = demanding(60);
    add("large").demand = demanding(60);
    add("small").demand = demanding(1);
    add("slight").need = Need::nothing;
    run();
    CHECK(runner.log == Words{"0 slight", "0 first", "2 large", "2 small"});
}

TEST_CASE_METHOD(Schedule, "a failure cancels later jobs, and an earlier one that fails after it is the one reported") {
    tokens.cores = 3;
    add("early", {}, {3, {Outcome::failed}});
    add("middle", {}, {1, {Outcome::failed}});
    add("late", {}, {9});
    add("never", {"early"});
    CHECK(run() == 0);
    CHECK(runner.log == Words{"0 early", "0 middle", "0 late", "1 late stopped"});
}

TEST_CASE_METHOD(Schedule, "earlier groups are finished after a failure only if the policy says so") {
    policy.finish_earlier_groups = GENERATE(false, true);
    add("a", {}, {3}).group = 1;
    add("after a", {"a"}).group = 1;
    add("b", {}, {1, {Outcome::failed}}).group = 2;
    CHECK(run() == 2);
    CHECK(runner.log == Words{"0 a", "0 b", policy.finish_earlier_groups ? "3 after a" : "1 a stopped"});
}

TEST_CASE_METHOD(Schedule, "a job that completes its group ends that group's other jobs, and no others") {
    add("lookup", {}, {2, {Outcome::completed_group}}).need = Need::nothing;
    add("running", {}, {9});
    add("of another group", {}, {4}).group = 1;
    add("queued");
    add("waiting", {"running"});
    CHECK_FALSE(run());
    CHECK(runner.log == Words{"0 lookup", "0 running", "0 of another group", "2 running stopped"});
}

TEST_CASE_METHOD(Schedule, "a job that asks to run again does, and its readers wait for that") {
    add("a", {}, {1, {Outcome::run_again}});
    add("b", {"a"});
    CHECK_FALSE(run());
    CHECK(runner.log == Words{"0 a", "1 a", "2 b"});
}

TEST_CASE_METHOD(Schedule, "jobs that ran out of memory run again alone, once") {
    add("a", {}, {1, {Outcome::run_again_alone}});
    add("b", {}, {1, {Outcome::run_again_alone, Outcome::run_again_alone}});
    CHECK(run() == 1);
    CHECK(runner.log == Words{"0 a", "0 b", "1 a", "2 b"});
}

TEST_CASE_METHOD(Schedule, "jobs travel within their own limit, and one that came back runs here") {
    tokens.cores = 1;
    policy.remote_jobs = 2;
    add("a", {}, {1, {Outcome::run_again_here}}).demand = demanding(0, true);
    for (const auto* label : {"b", "c", "d"}) add(label).demand = demanding(0, true);
    run();
    CHECK(runner.log == Words{"0 a elsewhere", "0 b elsewhere", "0 c", "1 a", "1 d elsewhere"});
}

TEST_CASE_METHOD(Schedule, "a running job can add others") {
    const auto adding = [](JobId id) {
        return std::vector<engine::Event>{
            engine::JobsAdded{id, {{.label = "new"}, {.label = "newer", .inputs = {"new"}}}}};
    };
    add("last", {"newer"});
    add("adder", {}, {.early = adding});
    CHECK_FALSE(run());
    CHECK(runner.log == Words{"0 adder", "1 new", "2 newer", "3 last"});
}

TEST_CASE_METHOD(Schedule, "a job on a spare core starts last, and ends with the job that added it") {
    const auto adding = [](JobId id) {
        return std::vector<engine::Event>{
            engine::JobsAdded{id, {{.label = "spare", .need = Need::spare_core, .chain_ms = 99}}}};
    };
    runner.scripts["spare"].ticks = 99;
    const unsigned parent_ticks = GENERATE(2, 5);
    add("parent", {}, {.ticks = parent_ticks, .early = adding});
    add("b");
    add("c", {}, {2});
    run();
    CHECK(runner.log == (parent_ticks == 2 ? Words{"0 parent", "0 b", "1 c"}
                                           : Words{"0 parent", "0 b", "1 c", "3 spare", "5 spare stopped"}));
}

TEST_CASE_METHOD(Schedule, "a file that nothing makes is an error, not a hang") {
    add("a", {"missing"});
    CHECK_THROWS_AS(run(), NotUnderstood);
}

TEST_CASE("in any graph each job runs once, after its inputs and within the limit") {
    std::mt19937 random(1);
    for (int round = 0; round < 200; ++round) {
        Schedule schedule;
        schedule.tokens.cores = 1 + random() % 4;
        const std::size_t count = 1 + random() % 30;
        for (std::size_t index = 0; index < count; ++index) {
            Words inputs;
            for (auto left = index == 0 ? 0 : random() % 4; left > 0; --left)
                inputs.push_back(fmt::to_string(random() % index));
            schedule.add(fmt::to_string(index), inputs, {static_cast<unsigned>(1 + random() % 4)}).chain_ms =
                random() % 9;
        }
        REQUIRE_FALSE(schedule.run());
        REQUIRE(schedule.runner.log.size() == count);
        REQUIRE(schedule.tokens.most_held <= schedule.tokens.cores);
        std::map<std::string, std::uint64_t> starts;
        for (const auto& line : schedule.runner.log) starts[split(line)[1]] = leading_number(line);
        for (const auto& job : schedule.jobs) {
            for (const auto& input : job.inputs)
                REQUIRE(starts.at(job.label) >= starts.at(input) + schedule.runner.scripts[input].ticks);
        }
    }
}

TEST_CASE("output is passed on in the stages' order, once, and ends with a failure") {
    std::string shown;
    engine::OrderedOutput output({[&](std::size_t, std::string_view, std::string_view err) { shown += err; }, true});
    output.finish(1, {.code = 1, .err = "c\n"});
    output.finish(2, {.err = "never\n"});
    output.progress(0, "a\nb");
    CHECK(shown == "a\n");
    output.finish(0, {.err = "a\nb\n"});
    CHECK(shown == "a\nb\nc\n");
}

TEST_CASE("on real threads, a job's exception stops the others and reaches the caller") {
    std::atomic<bool> was_stopped = false;
    const auto waits = [&](engine::JobControl& control) {
        control.announce({"started"});
        while (!control.stop_token().stop_requested()) std::this_thread::yield();
        was_stopped = true;
        return Outcome::cancelled;
    };
    const auto throws = [](engine::JobControl&) -> Outcome { throw Failure("broken"); };
    FakeTokens tokens;
    const Stopwatch clock;
    const auto machine = engine::make_real_machine(clock, {});
    CHECK(error_of([&] {
              engine::run_jobs({{.label = "a", .work = waits}, {.label = "b", .inputs = {"started"}, .work = throws}},
                               *engine::make_thread_runner(*machine), tokens, {});
          }) == "broken");
    CHECK(was_stopped);
}

}  // namespace cudac
