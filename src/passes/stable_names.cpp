// Gives stable names in temporary folders their switch, and their line in the report. The names themselves must be
// chosen before the call is planned: see driver/temporary_folders.hpp.
#include "passes/shortcut.hpp"

namespace cudac::passes {
namespace {

void note_stable_names(const launch::Site& site, launch::Attempt& attempt) {
    if (!site.graph.folder_aliases.empty()) attempt.note_shortcut(stable_names_name);
}

}  // namespace

extern const engine::Pass stable_names{.name = stable_names_name, .prepare = note_stable_names};

}  // namespace cudac::passes
