#include "driver/invocation_cache.hpp"

#include "driver/destinations.hpp"
#include "os/machine.hpp"
#include "support/record.hpp"

namespace cudac::driver {
namespace {

struct CallNotes {
    CallResult::Plan plan;
    KernelList kernels;
    Words destinations;
    Words depfiles;  ///< The entries of `destinations` that are depfiles rather than build outputs.

    static auto fields(auto& self) { return std::tie(self.plan, self.kernels, self.destinations, self.depfiles); }
};

cache::Action action_of(const Invocation& invocation, const Session& session) {
    const auto& environment = session.environment;
    const auto words = flags::spelling(invocation.call.all);
    os::Hasher identity;
    identity.add(environment.get("PATH"))
        .add(environment.get("LD_LIBRARY_PATH"))
        .add(cache::recorded_directory(session.context.working_directory, environment))
        .add(session.settings.cache_base_dir)
        .add(session.settings.cache_relocate ? "relocate" : "")
        .add(invocation.call.nvcc)
        .add(words)
        .add(real_inputs(invocation.call))
        .add(invocation.destinations)
        .add(!invocation.list_resources ? ""
             : invocation.count_spills  ? "resources"
                                        : "no spills");
    if (const auto& modes = session.mode_settings.modes; modes.is_on())
        identity.add(record::encode(modes.only)).add(fmt::to_string(modes.parts));
    identity.add(os::encode_for_tracer(invocation.folder_aliases)).add(invocation.only_reads_device_code ? "read" : "");
    identity.add(session.base_dirs(invocation.call).real);
    if (contains(join(words, " "), "=native")) identity.add(os::processor_identity());
    return {cache::Level::call, "call", identity.digest()};
}

}  // namespace

InvocationCache::InvocationCache(const Invocation& invocation, Session& session)
    : invocation_(invocation), session_(session), action_(action_of(invocation, session)) {}

std::string InvocationCache::lock_path() {
    auto items = invocation_.call.given;
    std::erase_if(items, [](const flags::Item& item) {
        return item.is("output-file") || item.is("dependency-output") || item.is("dependency-target-name");
    });
    os::Hasher hasher;
    hasher.add(session_.context.working_directory).add(invocation_.call.nvcc).add(flags::spelling(items));
    return session_.cache.store().lock_path(hasher.digest());
}

std::optional<CallResult> InvocationCache::restore() {
    std::optional<CallNotes> notes;
    auto cached = session_.cache
                      .find(action_,
                            [&](const cache::Result& result) -> std::optional<Words> {
                                notes = record::decode<CallNotes>(result.notes);
                                const bool will_do = notes && launch::holds_stages(result, notes->plan.stages.size()) &&
                                                     !first_irreplaceable(invocation_, notes->destinations) &&
                                                     invocation_.is_wanted(notes->kernels);
                                return will_do ? std::optional(notes->destinations) : std::nullopt;
                            })
                      .result;
    if (!cached) return std::nullopt;
    CallResult result{.plan = std::move(notes->plan),
                      .depfiles = notes->depfiles,
                      .kernels = std::move(notes->kernels),
                      .cache = {"hit", "nothing changed"}};
    for (std::size_t i = 0; i < result.plan.stages.size(); ++i) result.stages.push_back(launch::take_stage(*cached, i));
    const std::set depfiles(notes->depfiles.begin(), notes->depfiles.end());
    for (std::size_t i = 0; i < cached->files.size(); ++i) {
        if (!depfiles.contains(notes->destinations[i]))
            result.outputs.push_back(describe_output(notes->destinations[i], cached->files[i]));
    }
    return result;
}

void InvocationCache::store(const CallResult& result, const plan::Graph& graph, cache::Dependencies dependencies,
                            launch::Workspace& workspace) {
    CallNotes notes{result.plan, result.kernels, {}, result.depfiles};
    cache::Result stored{.dependencies = std::move(dependencies)};
    Words paths;
    for (const auto& [file, destination, is_depfile] : graph.deliverables) {
        notes.destinations.push_back(destination);
        stored.files.push_back(workspace.describe(file));
        paths.push_back(workspace.path_of(file));
    }
    for (const auto& stage : result.stages) launch::add_stage(stored, stage);
    stored.notes = record::encode(notes);
    action_.label = "call for " + notes.destinations[0];
    session_.cache.put(action_, std::move(stored), paths);
}

}  // namespace cudac::driver
