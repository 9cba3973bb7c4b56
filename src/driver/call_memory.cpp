#include "driver/call_memory.hpp"

#include "os/machine.hpp"
#include "support/record.hpp"

namespace cudac::driver {
namespace {

struct StageNote {
    std::string kind;
    std::string source;
    std::string arch;
    std::vector<std::size_t> after;

    static auto fields(auto& self) { return std::tie(self.kind, self.source, self.arch, self.after); }
};

struct DestinationNote {
    std::string path;
    bool is_depfile = false;

    static auto fields(auto& self) { return std::tie(self.path, self.is_depfile); }
};

struct CallNotes {
    std::string warnings;
    std::string version;
    std::string host_compiler;
    Words architectures;
    std::vector<DestinationNote> destinations;
    std::vector<StageNote> stages;

    static auto fields(auto& self) {
        return std::tie(self.warnings, self.version, self.host_compiler, self.architectures, self.destinations,
                        self.stages);
    }
};

}  // namespace

Report::Output describe_output(const std::string& destination, const cache::StoredFile& file) {
    return {destination, file.size, "sha256:" + file.digest.hex()};
}

CallMemory::CallMemory(const Task& task, Session& session) : task_(task), session_(session) {
    const auto& environment = session.environment;
    const auto words = flags::spelling(task.call.all);
    os::Hasher hasher;
    hasher.add("call").add(cache::key_of_surroundings(environment)).add(environment.get("PATH"));
    hasher.add(cache::place_of(session.surroundings.working_directory, environment))
        .add(session.settings.cache_base_dir);
    hasher.add(task.call.nvcc)
        .add(words)
        .add(real_inputs(task.call))
        .add(task.destinations)
        .add(task.list_resources ? "resources" : "");
    if (contains(join(words, " "), "=native")) hasher.add(os::processor_identity());
    key_ = hasher.digest();
}

std::string CallMemory::lock_path() {
    auto items = task_.call.given;
    std::erase_if(items, [](const flags::Item& item) {
        return item.is("output-file") || item.is("dependency-output") || item.is("dependency-target-name");
    });
    return session_.cache.store().lock_path(os::Hasher()
                                                .add(session_.surroundings.working_directory)
                                                .add(task_.call.nvcc)
                                                .add(flags::spelling(items))
                                                .digest());
}

std::optional<Compiled> CallMemory::recall() {
    std::optional<CallNotes> notes;
    const auto destinations = [&](const cache::Result& result) -> std::optional<Words> {
        notes = record::decode<CallNotes>(result.notes);
        if (!notes || notes->stages.size() != result.transcripts.size()) return std::nullopt;
        Words paths;
        for (const auto& destination : notes->destinations) paths.push_back(destination.path);
        return task_.first_irreplaceable(paths) ? std::nullopt : std::optional(paths);
    };
    auto result = session_.cache.find({.key = key_, .destinations = destinations}).result;
    if (!result) return std::nullopt;
    Compiled compiled{.warnings = notes->warnings,
                      .version = notes->version,
                      .host_compiler = notes->host_compiler,
                      .architectures = notes->architectures,
                      .cache = {"hit", "nothing changed"}};
    for (std::size_t i = 0; i < notes->stages.size(); ++i) {
        auto& note = notes->stages[i];
        auto& transcript = result->transcripts[i];
        compiled.stages.push_back({{.kind = note.kind,
                                    .source = note.source,
                                    .arch = note.arch,
                                    .status = "cached",
                                    .saved_ms = static_cast<double>(transcript.duration_ms),
                                    .after = note.after},
                                   {.out = std::move(transcript.out), .err = std::move(transcript.err)}});
    }
    for (std::size_t i = 0; i < result->files.size(); ++i) {
        if (!notes->destinations[i].is_depfile)
            compiled.outputs.push_back(describe_output(notes->destinations[i].path, result->files[i]));
    }
    return compiled;
}

void CallMemory::remember(const Compiled& compiled, const plan::Plan& plan, cache::Result result, const Words& files) {
    CallNotes notes{compiled.warnings, compiled.version, compiled.host_compiler, compiled.architectures, {}, {}};
    for (const auto& deliverable : plan.deliverables)
        notes.destinations.push_back({deliverable.destination, deliverable.is_depfile});
    for (const auto& [stage, exit] : compiled.stages) {
        notes.stages.push_back({stage.kind, stage.source, stage.arch, stage.after});
        result.transcripts.push_back(
            {exit.out, exit.err, static_cast<std::uint64_t>(std::max(stage.duration_ms, stage.saved_ms))});
    }
    result.label = "call for " + plan.deliverables[0].destination;
    result.notes = record::encode(notes);
    session_.cache.remember(key_, cache::Reach::local, result, files);
}

}  // namespace cudac::driver
