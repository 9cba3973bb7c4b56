#include "execute/own_stages.hpp"

#include "plan/depfile.hpp"
#include "plan/split_host.hpp"

namespace cudac::execute {

bool is_own_stage(plan::StageKind kind) {
    using enum plan::StageKind;
    return kind == embed || kind == dependencies || kind == depfile;
}

void run_own_stage(const plan::Stage& stage, const Workspace& workspace) {
    os::AtomicFile output(workspace.path_of(stage.outputs.at(0)));
    const auto read = [&](const std::string& file, const os::Sink& sink) {
        os::read_lines(workspace.path_of(file), sink);
    };
    if (stage.kind == plan::StageKind::embed) {
        plan::embed_fatbin(stage, read, [&](std::string_view line) {
            output.write(line);
            output.write("\n");
        });
    } else if (stage.kind == plan::StageKind::dependencies) {
        plan::DependencyList list(stage);
        for (const auto& file : stage.inputs) read(file, [&](std::string_view line) { list.read_line(line); });
        output.write(list.text());
    } else {
        Words lists;
        for (const auto& file : stage.inputs) lists.push_back(os::read_file(workspace.path_of(file)));
        output.write(plan::depfile_text(stage, lists));
    }
    output.commit();
}

}  // namespace cudac::execute
