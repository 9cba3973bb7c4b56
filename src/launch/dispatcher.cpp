#include "launch/dispatcher.hpp"

#include "cache/keys.hpp"
#include "cache/variables.hpp"
#include "os/signals.hpp"
#include "support/record.hpp"
#include "support/stopwatch.hpp"

namespace cudac::launch {

/// After this many in a row, nothing more is sent.
constexpr unsigned most_failures = 3;

/// ssh prints banners and warnings first, and the cause last. The worker's dots only show that it is alive.
static std::string last_words(std::string_view err) {
    constexpr std::size_t most_lines = 2;
    Words lines;
    for (const auto& line : split(err, "\r\n")) {
        if (const auto start = line.find_first_not_of(". "); start != std::string::npos)
            lines.push_back(line.substr(start, 200));
    }
    if (lines.size() > most_lines) lines.erase(lines.begin(), lines.end() - most_lines);
    return join(lines, "; ");
}

/// A login script may have printed something before it.
static std::string_view response_in(std::string_view out) {
    const auto start = out.find(message_start());
    if (start == std::string_view::npos)
        throw Failure(out.empty() ? "the worker gave no answer"
                                  : "in place of the worker's answer came " + quoted_text(last_words(out)));
    return out.substr(start);
}

bool Dispatcher::would_send(const plan::Stage& stage, std::uint64_t expected_ms) const {
    // Debug data holds the working directory and the dates of sources.
    return jobs() > 0 && expected_ms >= options_.shortest_ms && stage.can_travel && !stage.traits.debug_data &&
           !stage.traits.native_tuning && failures_in_a_row_ < most_failures;
}

void Dispatcher::exchange(const std::string& request_file, const std::string& response_file,
                          const std::stop_token& stop) const {
    const auto input = os::open_file(request_file, os::Opening::to_read);
    const auto output = os::open_file(response_file, os::Opening::to_overwrite);
    if (!input || !output) os::fail("open", input ? response_file : request_file);
    auto environment = environment_for_children(context_.environment);
    // As `srun --exact`. Without it, a step inside an allocation takes all the cores of its node.
    if (environment.find("SLURM_JOB_ID")) environment.variables.emplace("SLURM_EXACT", "1");
    os::Process launcher({options_.worker_command, environment, {{input.number(), 0}, {output.number(), 1}}});
    Stopwatch silence;
    for (std::uint64_t heard = 0; launcher.pump();) {
        if (const auto now = launcher.output_size() + os::status(response_file).stamp.size;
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
        const auto message = last_words(exit.err);
        throw Failure(fmt::format("{} ended with code {}{}{}", options_.worker_command[0], exit.code,
                                  message.empty() ? "" : ": ", message));
    }
}

WorkResponse Dispatcher::ask_worker(WorkRequest& request, Workspace& workspace, const std::stop_token& stop) {
    auto& tracker = context_.cache.tracker();
    for (const auto& [name, value] : context_.environment.variables) {
        if ((cache::shapes_results(name) && name != "LD_PRELOAD") || name == "PATH")
            request.variables.emplace(name, value);
    }
    request.version = CUDAC_VERSION;
    request.tool = tracker.digest_now(os::find_program(request.argv[0], request.variables["PATH"])).value_or(Digest());

    const auto request_file =
        os::temporary_name_beside(workspace.path_of(fmt::format("{}/request", plan::temporary_folder)));
    const auto response_file = request_file + ".response";
    os::AtomicFile file(request_file);
    write_message(record::encode(request), workspace.paths_of(request.inputs),
                  [&](std::string_view piece) { file.write(piece); });
    file.commit();
    exchange(request_file, response_file, stop);
    os::remove_file(request_file);

    WorkResponse response;
    read_message([&](const os::Sink& sink) { sink(response_in(os::MappedFile(response_file).bytes())); },
                 [&](const std::string& bytes) {
                     response = record::decode<WorkResponse>(bytes).value_or(
                         WorkResponse{.refusal = "its response cannot be read"});
                     if (response.refusal == stage_failed_there) throw NotSent(response.refusal);
                     if (!response.refusal.empty()) throw Failure("the worker refused: " + response.refusal);
                     if (!response.dependencies.forget_stamps())
                         throw Failure("the worker's tools cannot be compared with ours");
                     for (auto& [name, value] : response.dependencies.variables) {
                         // The tool had these from us, whatever the worker's own environment says.
                         if (request.variables.contains(name))
                             value = cache::digest_of_variable(context_.environment, name);
                     }
                     const auto change = tracker.check(response.dependencies, {request.variables["PATH"]}).change;
                     if (!change.empty()) throw Failure("the worker's machine differs from this one: " + change);
                     return workspace.paths_of(request.outputs);
                 });
    os::remove_file(response_file);
    return response;
}

WorkResponse Dispatcher::send(WorkRequest request, Workspace& workspace, const std::stop_token& stop) {
    if (failures_in_a_row_ >= most_failures) throw NotSent("the launcher keeps failing");
    try {
        auto response = ask_worker(request, workspace, stop);
        failures_in_a_row_ = 0;
        return response;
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

}  // namespace cudac::launch
