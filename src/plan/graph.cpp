#include "plan/graph.hpp"

#include "os/environment.hpp"
#include "support/error.hpp"

namespace cudac::plan {

std::string Graph::find_program(const std::string& name) const {
    const auto search_path = variables.find("PATH");
    return os::find_program(name, search_path == variables.end() ? "" : search_path->second);
}

Edges::Edges(const Graph& graph)
    : writers(graph.stages.size()),
      readers(graph.stages.size()),
      unit_stages(graph.units.size()),
      unit_products(graph.units.size()) {
    std::map<std::string, std::size_t> writer_of;
    const auto find_writer = [&](const std::string& file) {
        const auto found = writer_of.find(file);
        if (found == writer_of.end()) throw NotUnderstood("no earlier stage writes " + quoted_text(file));
        return found->second;
    };
    for (std::size_t index = 0; index < graph.stages.size(); ++index) {
        const auto& stage = graph.stages[index];
        unit_stages[stage.unit].push_back(index);
        for (const auto& file : stage.inputs()) {
            const auto writer = find_writer(file);
            if (readers[writer].empty() || readers[writer].back() != index) {
                writers[index].push_back(writer);
                readers[writer].push_back(index);
            }
            if (const auto unit = graph.stages[writer].unit; unit != stage.unit) add_once(unit_products[unit], file);
        }
        for (const auto& file : stage.outputs()) writer_of[file] = index;
        for (const auto& file : stage.promises()) writer_of[file] = index;
        add_once(unit_products[stage.unit], stage.file(Use::output, Role::resources));
    }
    for (const auto& deliverable : graph.deliverables)
        add_once(unit_products[graph.stages[find_writer(deliverable.file)].unit], deliverable.file);
}

}  // namespace cudac::plan
