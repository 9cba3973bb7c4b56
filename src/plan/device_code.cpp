#include "plan/device_code.hpp"

#include "support/error.hpp"

namespace cudac::plan {

void keep_device_code(Graph& graph, Role product) {
    const auto makes_it = [&](const Stage& stage) { return stage.find(Use::output, product) != nullptr; };
    if (graph.deliverables.size() != 1 || std::ranges::count_if(graph.stages, makes_it) != 1)
        throw NotUnderstood("its object would not hold its device code in one piece");
    graph.stages.erase(std::ranges::find_if(graph.stages, makes_it) + 1, graph.stages.end());
    auto& last = graph.stages.back();
    auto& delivered = graph.deliverables[0].file;
    if (product == Role::ptx) {
        delivered = last.file(Use::output, product);
        return;
    }
    std::erase_if(last.arguments, [](const Argument& each) { return each.use == Use::output; });
    last.arguments.push_back({.value = delivered, .use = Use::output, .prefix = "--create="});
}

}  // namespace cudac::plan
