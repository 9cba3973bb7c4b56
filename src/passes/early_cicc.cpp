// cicc waits for cudafe++ only to read the module id, which it can also work out for itself. So on a core that would
// otherwise be idle, cicc starts at once, with its own id. Where that has not proved right before, it gets the id of
// the last build instead.
//
// Guard: its outputs are held back until its id proves to be that of cudafe++. If the two differ, cicc runs again. They
// do if only the host pass sees the source's first function, or if cicc needs an id before it has come to that.
//
// cicc may settle on an id only after minutes. So a first try is given up if it has none just after cudafe++ has
// ended. And after two tries in vain the other sources in that directory wait for the rest of the day, since the cause
// is mostly in a header.
#include <chrono>

#include "os/files.hpp"
#include "os/path.hpp"
#include "passes/module_id.hpp"

namespace cudac::passes {
namespace {

constexpr std::string_view early_cicc_name = "early_cicc";
constexpr std::string_view worked_out = "cicc worked out the module id";
constexpr std::string_view being_tried = "being tried";
constexpr std::string_view own_id_flag = "--gen_module_id_file";

void make_module_id_optional(plan::Graph& graph, const engine::Conditions& /*conditions*/) {
    for (auto& stage : graph.stages) {
        auto* id = stage.find(plan::Use::input, plan::Role::module_id);
        if (!stage.is(plan::kinds::cicc) || id == nullptr || stage.outputs().empty()) continue;
        id->is_optional = true;
        // The id that cicc used is one more of its outputs, so that a cached result says which id it is good for.
        stage.guard = {id->value,
                       path::name(stage.outputs()[0]) + ".module_id",
                       {std::string(early_cicc_name), "cicc had the wrong module id, or none yet"}};
        stage.arguments.push_back(plan::implicit_file(stage.guard->copy, plan::Use::output));
    }
}

bool has_optional_id(const plan::Stage& stage) {
    const auto* id = stage.find(plan::Use::input, plan::Role::module_id);
    return id != nullptr && id->is_optional;
}

/// Of the note that says whether cicc came to this source's id by itself when it last tried.
/// Not by the id: after an edit that changes it, an early cicc knows the old one and a late one the new.
Digest note_key(const launch::Site& site, const plan::Stage& stage) {
    return os::Hasher().add(early_cicc_name).add(stage.arch).add(site.source_of(stage)).add(stage.seed).digest();
}

bool has_worked_out_id(const launch::Site& site, const plan::Stage& stage) {
    return site.cache.store().read(cache::EntryKind::note, note_key(site, stage)) == worked_out;
}

/// Of the note that has a mark for each source in this directory whose try has failed today, since one last proved
/// right.
Digest failures_key(const launch::Site& site, const plan::Stage& stage) {
    const auto today = std::chrono::floor<std::chrono::days>(std::chrono::nanoseconds(os::wall_clock_ns()));
    const auto directory = path::parent(path::join(site.working_directory, site.source_of(stage)));
    return os::Hasher().add(early_cicc_name).add(stage.arch).add(directory).add(fmt::to_string(today.count())).digest();
}

std::string failures_beside(const launch::Site& site, const plan::Stage& stage) {
    return site.cache.store().read(cache::EntryKind::note, failures_key(site, stage)).value_or("");
}

/// For a cicc that starts over.
void note_failure(const launch::Site& site, const plan::Stage& stage) {
    auto& store = site.cache.store();
    const auto note = store.read(cache::EntryKind::note, note_key(site, stage)).value_or("");
    if (note == being_tried)
        store.write(cache::EntryKind::note, failures_key(site, stage), failures_beside(site, stage) + '+');
    if (!note.empty()) store.write(cache::EntryKind::note, note_key(site, stage), "");
}

void choose_id(const launch::Site& site, launch::Attempt& attempt) {
    constexpr std::size_t most_failures = 2;
    const auto& stage = attempt.stage;
    if (!has_optional_id(stage)) return;
    if (!stage.may_guess) note_failure(site, stage);
    // cudafe++ writes its id some time before it ends.
    auto known = attempt.is_early ? last_module_id(site, stage) : "";
    if (known.empty()) known = os::read_file_or_nothing(site.workspace.path_of(stage.guard->awaited));
    // `resume` needs a head for each command. So once an id is known, the command stays as it was in the first build if
    // it can, and does not depend on whether cicc is early.
    const bool has_proved_right = stage.may_guess && has_worked_out_id(site, stage);
    attempt.must_guess_in_time = attempt.is_early && known.empty() && !has_proved_right;
    attempt.is_too_early = attempt.must_guess_in_time && failures_beside(site, stage).size() >= most_failures;
    if (attempt.is_too_early)
        return attempt.note_miss(early_cicc_name, "cicc's own module id did not serve other sources in its directory");
    if (attempt.must_guess_in_time)
        site.cache.store().write(cache::EntryKind::note, note_key(site, stage), being_tried);

    const auto& used_id = stage.guard->copy;
    auto& command = attempt.command;
    std::erase_if(command.arguments,
                  [&](const plan::Argument& each) { return each.is_implicit && each.value == used_id; });
    auto& id = *command.find(plan::Use::input, plan::Role::module_id);
    id.value = used_id;
    if (attempt.is_early) attempt.note_shortcut(early_cicc_name);
    if (has_proved_right || attempt.must_guess_in_time) {
        id.use = plan::Use::output;
        command.arguments.insert(command.arguments.begin(), {std::string(own_id_flag)});
    } else {
        os::write_file(site.workspace.path_of(used_id), known);
    }
}

engine::Expansion note_own_id(const launch::Site& site, launch::Attempt& attempt, launch::Draft& /*draft*/) {
    const auto& stage = attempt.stage;
    if (!has_optional_id(stage) || !attempt.command.has_flag(own_id_flag) || has_worked_out_id(site, stage)) return {};
    site.cache.store().write(cache::EntryKind::note, note_key(site, stage), worked_out);
    site.cache.store().write(cache::EntryKind::note, failures_key(site, stage), "");
    return {};
}

}  // namespace

extern const engine::Pass early_cicc{early_cicc_name, make_module_id_optional, choose_id, note_own_id};

}  // namespace cudac::passes
