#include "execute/graph.hpp"

#include "support/error.hpp"

namespace cudac::execute {

Graph::Graph(const plan::Plan& plan)
    : writers(plan.stages.size()),
      readers(plan.stages.size()),
      unit_stages(plan.units.size()),
      unit_products(plan.units.size()) {
    std::map<std::string, std::size_t> writer_of;
    const auto find_writer = [&](const std::string& file) {
        const auto found = writer_of.find(file);
        if (found == writer_of.end()) throw NotUnderstood(fmt::format("no earlier stage writes {}", quoted_text(file)));
        return found->second;
    };
    for (std::size_t index = 0; index < plan.stages.size(); ++index) {
        const auto& stage = plan.stages[index];
        unit_stages[stage.unit].push_back(index);
        for (const auto& file : stage.inputs) {
            const auto writer = find_writer(file);
            if (readers[writer].empty() || readers[writer].back() != index) {
                writers[index].push_back(writer);
                readers[writer].push_back(index);
            }
            if (const auto unit = plan.stages[writer].unit; unit != stage.unit) add_once(unit_products[unit], file);
        }
        for (const auto& file : stage.outputs) writer_of[file] = index;
    }
    for (const auto& deliverable : plan.deliverables) {
        add_once(unit_products[plan.stages[find_writer(deliverable.file)].unit], deliverable.file);
    }
}

}  // namespace cudac::execute
