#include "launch/worker.hpp"

#include "cache/keys.hpp"
#include "launch/tool_run.hpp"
#include "launch/worker_protocol.hpp"
#include "os/signals.hpp"
#include "support/record.hpp"
#include "support/stopwatch.hpp"

namespace cudac::launch {
namespace {

void require_plain_names(const Words& files) {
    for (const auto& file : files) {
        const auto name = file.substr(file.starts_with("out/") ? 4 : 0);
        if (name.empty() || has_any_of(name, std::string_view("/\0", 2)) || is_one_of(name, {".", ".."})) {
            throw Failure(fmt::format("the request names a file outside the scratch directory: {}", quoted_text(file)));
        }
    }
}

WorkRequest receive_request(const Workspace& workspace) {
    WorkRequest request;
    const auto input = [](const os::Sink& sink) { os::read_descriptor(0, "standard input", sink); };
    read_message(input, [&](const std::string& bytes) {
        request = record::decode<WorkRequest>(bytes).value_or(WorkRequest());
        if (request.argv.empty()) throw Failure("the request cannot be read");
        require_plain_names(request.inputs);
        require_plain_names(request.outputs);
        return workspace.paths_of(request.inputs);
    });
    return request;
}

void show_life() {
    if (!os::print(os::Stream::err, ".")) throw Failure("the sender has gone");
}

WorkResponse carry_out(const WorkRequest& request, Workspace& workspace, cache::DependencyTracker& tracker) {
    if (request.version != CUDAC_VERSION) return {.refusal = "its cudac is version " CUDAC_VERSION};
    auto launch = workspace.launch_of(request.argv, request.variables);
    std::erase_if(launch.environment.variables, [&](const auto& entry) {
        return cache::shapes_results(entry.first) && entry.first != "LD_PRELOAD" &&
               !request.variables.contains(entry.first);
    });
    ToolRun run(workspace, std::move(launch), true);
    if (tracker.digest_now(os::find_program(request.argv[0], run.launch().environment.get("PATH"))) != request.tool) {
        return {.refusal = fmt::format("its {} differs from ours", request.argv[0])};
    }
    const Stopwatch clock;
    os::Process process(run.launch());
    for (double next_sign_ms = 0; process.pump();) {
        os::throw_if_interrupted();
        if (clock.elapsed_ms() < next_sign_ms) continue;
        show_life();
        next_sign_ms = clock.elapsed_ms() + 1000;
    }
    const auto exit = process.wait();
    if (!exit.ok() || run.trace().has_failed_write) return {.refusal = std::string(stage_failed_there)};
    const auto duration_ms = static_cast<std::uint64_t>(clock.elapsed_ms());
    const auto may_write = [&](const std::string& file) {
        return has(request.outputs, file) || has(request.by_products, file);
    };
    try {
        return {"", run.dependencies(tracker, may_write, {}), {exit.out, exit.err, duration_ms}, exit.peak_rss_kb};
    } catch (const cache::Uncacheable& reason) {
        return {.refusal = reason.what()};
    }
}

}  // namespace

void serve_one_request(const ExecutionContext& context) {
    if (const auto obstacle = os::SharedDirectory::obstacle(); !obstacle.empty()) throw Failure(obstacle);
    show_life();
    Workspace workspace(context.environment);
    const auto request = receive_request(workspace);
    const auto response = carry_out(request, workspace, context.cache.tracker());
    write_message(record::encode(response), response.refusal.empty() ? workspace.paths_of(request.outputs) : Words(),
                  [](std::string_view piece) { os::print(os::Stream::out, piece); });
}

}  // namespace cudac::launch
