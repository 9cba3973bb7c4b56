#include "execute/worker.hpp"

#include "cache/keys.hpp"
#include "execute/parcel.hpp"
#include "os/signals.hpp"
#include "support/record.hpp"
#include "support/stopwatch.hpp"

namespace cudac::execute {
namespace {

void require_plain_names(const Words& files) {
    for (const auto& file : files) {
        const auto name = file.substr(file.starts_with("out/") ? 4 : 0);
        if (name.empty() || has_any_of(name, std::string_view("/\0", 2)) || is_one_of(name, {".", ".."})) {
            throw Failure(fmt::format("the order names a file outside the scratch directory: {}", quoted_text(file)));
        }
    }
}

Order receive_order(const Workspace& workspace) {
    Order order;
    const auto input = [](const os::Sink& sink) { os::read_descriptor(0, "standard input", sink); };
    read_parcel(input, [&](const std::string& bytes) {
        order = record::decode<Order>(bytes).value_or(Order());
        if (order.argv.empty()) throw Failure("the order cannot be read");
        require_plain_names(order.inputs);
        require_plain_names(order.outputs);
        return workspace.paths_of(order.inputs);
    });
    return order;
}

void show_life() {
    if (!os::print(os::Stream::err, ".")) throw Failure("the sender has gone");
}

Answer carry_out(const Order& order, Workspace& workspace, cache::Witness& witness) {
    if (order.version != CUDAC_VERSION) return {.refusal = "its cudac is version " CUDAC_VERSION};
    Workspace::Run run(workspace, order.argv, order.variables, true);
    std::erase_if(run.launch.environment.variables, [&](const auto& entry) {
        return cache::shapes_results(entry.first) && entry.first != "LD_PRELOAD" &&
               !order.variables.contains(entry.first);
    });
    if (witness.digest_now(os::find_program(order.argv[0], run.launch.environment.get("PATH"))) != order.tool) {
        return {.refusal = fmt::format("its {} differs from ours", order.argv[0])};
    }
    const Stopwatch clock;
    os::Process process(run.launch);
    for (double next_sign_ms = 0; process.pump();) {
        os::throw_if_interrupted();
        if (clock.elapsed_ms() < next_sign_ms) continue;
        show_life();
        next_sign_ms = clock.elapsed_ms() + 1000;
    }
    const auto exit = process.wait();
    if (!exit.ok()) return {.refusal = std::string(stage_failed_there)};
    const auto duration_ms = static_cast<std::uint64_t>(clock.elapsed_ms());
    const auto may_write = [&](const std::string& file) {
        return has(order.outputs, file) || has(order.by_products, file);
    };
    try {
        return {"", run.facts(witness, may_write, {}), {exit.out, exit.err, duration_ms}, exit.peak_rss_kb};
    } catch (const cache::Uncacheable& doubt) {
        return {.refusal = doubt.what()};
    }
}

}  // namespace

void serve_one_order(const Surroundings& surroundings) {
    if (const auto obstacle = os::SharedDirectory::obstacle(); !obstacle.empty()) throw Failure(obstacle);
    show_life();
    Workspace workspace(surroundings.environment);
    const auto order = receive_order(workspace);
    const auto answer = carry_out(order, workspace, surroundings.cache.witness());
    write_parcel(record::encode(answer), answer.refusal.empty() ? workspace.paths_of(order.outputs) : Words(),
                 [](std::string_view piece) { os::print(os::Stream::out, piece); });
}

}  // namespace cudac::execute
