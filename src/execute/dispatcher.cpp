#include "execute/dispatcher.hpp"

#include "cache/keys.hpp"
#include "os/signals.hpp"
#include "support/record.hpp"
#include "support/stopwatch.hpp"

namespace cudac::execute {

bool Dispatcher::would_send(const plan::Stage& stage, std::uint64_t expected_ms) const {
    using enum plan::StageKind;
    constexpr unsigned most_failures = 3;
    if (jobs() == 0 || failures_in_a_row_ >= most_failures || expected_ms < options_.shortest_ms) return false;
    // The host compile of a .cpp source needs the project's headers; that of a .cu source only the toolkit's.
    const bool is_self_contained = stage.kind == cudafe || stage.kind == cicc || stage.kind == ptxas ||
                                   (stage.kind == host_compile && stage.ignores_lines);
    // Debug data holds the working directory and the dates of sources.
    const bool is_bound_here =
        stage.has_argument_starting({"-g", "--generate-line-info", "-lineinfo", "--device-debug"});
    return is_self_contained && !is_bound_here && !stage.is_tuned_to_this_processor();
}

void Dispatcher::exchange(const std::string& order_file, const std::string& answer_file,
                          const std::stop_token& stop) const {
    const auto input = os::open_file(order_file, os::Opening::to_read);
    const auto output = os::open_file(answer_file, os::Opening::to_overwrite);
    if (!input || !output) os::fail("open", input ? answer_file : order_file);
    os::Process launcher({options_.worker_command,
                          environment_for_children(surroundings_.environment),
                          {{input.number(), 0}, {output.number(), 1}}});
    Stopwatch silence;
    for (std::uint64_t heard = 0; launcher.pump();) {
        if (const auto now = launcher.output_size() + os::status(answer_file).stamp.size;
            now != std::exchange(heard, now))
            silence = {};
        const bool is_lost = silence.elapsed_ms() > 1000.0 * options_.timeout_seconds;
        if (!is_lost && !stop.stop_requested() && os::pending_signal() == 0) continue;
        // srun cancels its job on SIGTERM. SIGKILL would leave the job running.
        launcher.terminate();
        if (!is_lost) throw NotSent("cancelled");
        throw Failure(fmt::format("no sign of the job for {} s", options_.timeout_seconds));
    }
    if (const auto exit = launcher.wait(); !exit.ok()) {
        std::string_view message = exit.err;
        message.remove_prefix(std::min(message.find_first_not_of('.'), message.size()));
        throw Failure(fmt::format("{} ended with code {}{}{}", options_.worker_command[0], exit.code,
                                  message.empty() ? "" : ": ", take_line(message).substr(0, 200)));
    }
}

Answer Dispatcher::ask_worker(Order& order, Workspace& workspace, const std::stop_token& stop) {
    auto& witness = surroundings_.cache.witness();
    for (const auto& [name, value] : surroundings_.environment.variables) {
        if ((cache::shapes_results(name) && name != "LD_PRELOAD") || name == "PATH")
            order.variables.emplace(name, value);
    }
    order.version = CUDAC_VERSION;
    order.tool = witness.digest_now(os::find_program(order.argv[0], order.variables["PATH"])).value_or(Digest());

    const auto order_file =
        os::temporary_name_beside(workspace.path_of(fmt::format("{}/order", plan::temporary_folder)));
    const auto answer_file = order_file + ".answer";
    os::AtomicFile file(order_file);
    write_parcel(record::encode(order), workspace.paths_of(order.inputs),
                 [&](std::string_view piece) { file.write(piece); });
    file.commit();
    exchange(order_file, answer_file, stop);
    os::remove_file(order_file);

    Answer answer;
    read_parcel([&](const os::Sink& sink) { os::read_pieces(answer_file, sink); },
                [&](const std::string& bytes) {
                    answer = record::decode<Answer>(bytes).value_or(Answer{.refusal = "its answer cannot be read"});
                    if (answer.refusal == stage_failed_there) throw NotSent(answer.refusal);
                    if (!answer.refusal.empty()) throw Failure("the worker refused: " + answer.refusal);
                    if (!answer.facts.forget_stamps()) throw Failure("the worker's tools cannot be compared with ours");
                    for (auto& [name, value] : answer.facts.variables) {
                        // The tool had these from us, whatever the worker's own environment says.
                        if (order.variables.contains(name)) value = witness.value_of(name);
                    }
                    const auto change = witness.check(answer.facts, order.variables["PATH"]).change;
                    if (!change.empty()) throw Failure("the worker's machine differs from this one: " + change);
                    return workspace.paths_of(order.outputs);
                });
    os::remove_file(answer_file);
    return answer;
}

Answer Dispatcher::send(Order order, Workspace& workspace, const std::stop_token& stop) {
    try {
        auto answer = ask_worker(order, workspace, stop);
        failures_in_a_row_ = 0;
        return answer;
    } catch (const Failure& error) {
        ++failures_in_a_row_;
        const std::lock_guard lock(mutex_);
        if (warning_.empty()) warning_ = fmt::format("remote.launcher: {}; running the stage here", error.what());
        throw NotSent(error.what());
    }
}

std::string Dispatcher::warning() const {
    const std::lock_guard lock(mutex_);
    return warning_;
}

}  // namespace cudac::execute
