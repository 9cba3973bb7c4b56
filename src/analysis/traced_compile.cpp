#include "analysis/traced_compile.hpp"

#include <fmt/format.h>

#include "analysis/trace.hpp"
#include "command/escape.hpp"
#include "engine/side_by_side.hpp"
#include "flags/call.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"
#include "os/scratch.hpp"
#include "toolkit/queries.hpp"

namespace cudac::analysis {
namespace {

/// Whether it names a step or a file to write.
bool is_about_outputs(const flags::Item& item) {
    return item.has_role(flags::Role::phase) || item.has_role(flags::Role::own_files) ||
           item.has_role(flags::Role::scheduling) ||
           (item.option != nullptr &&
            (starts_with_any(item.option->name,
                             {"output-", "dependency-", "generate-dependenc", "generate-nonsystem"}) ||
             item.is("fdevice-time-trace")));
}

/// The options files are read here, since one may name an output.
flags::Items items_of(const Words& arguments, const std::string& directory) {
    auto given = flags::read_items(arguments);
    for (auto& item : given) {
        if (!item.is("options-file")) continue;
        auto files = split(item.value, ",");
        for (auto& file : files) file = path::join(directory, file);
        item = flags::item("-optf", join(files, ","));
    }
    auto items = flags::make_call("", given, {}).all;
    std::erase_if(items, [](const flags::Item& item) { return item.is("options-file"); });
    return items;
}

void require_time_trace(const std::string& nvcc, driver::Session& session) {
    launch::ToolQuery query(session.context);
    if (const auto version = toolkit::nvcc_version(nvcc, query.as_function()); version < toolkit::Version{12, 8})
        throw UsageError(
            fmt::format("`cudac analyze` needs nvcc 12.8 or later, for its --fdevice-time-trace, and {} is {}. "
                        "`cudac report` shows the time of each stage with any nvcc",
                        nvcc, version.text()));
}

}  // namespace

std::vector<TracedCompile> compiles_in(const Words& command, const std::string& directory) {
    const auto items = items_of({command.begin() + 1, command.end()}, directory);
    const auto* language = flags::find_item(items, "x");
    Words argv{command[0]};
    Words sources;
    for (const auto& item : items) {
        const auto& word = item.spelling[0];
        if (item.option == nullptr && !word.starts_with('-')) {
            if (language != nullptr ? language->value == "cu" : word.ends_with(".cu")) sources.push_back(word);
        } else if (item.is("device-c")) {
            argv.emplace_back("-rdc=true");
        } else if (!is_about_outputs(item)) {
            append(argv, item.spelling);
        }
    }
    std::vector<TracedCompile> compiles;
    for (const auto& source : sources) {
        compiles.push_back({directory, source, argv});
        compiles.back().argv.push_back(source);
    }
    return compiles;
}

std::vector<SourceCosts> trace_compiles(const std::vector<TracedCompile>& compiles, driver::Session& session) {
    constexpr std::uint64_t memory_per_compile_kb = 3U << 20U;
    const os::TemporaryDirectory scratch(session.environment.temporary_directory());
    const auto stem_of = [&](std::size_t index) {
        return path::join(os::real_path(scratch.path()), fmt::to_string(index));
    };
    auto environment = launch::environment_for_children(session.environment);
    environment.variables["TMPDIR"] = os::real_path(scratch.path());

    std::set<std::string> checked;
    std::vector<engine::LabelledLaunch> launches;
    for (const auto& [directory, source, argv] : compiles) {
        if (checked.insert(argv[0]).second) require_time_trace(path::join(directory, argv[0]), session);
        if (command::is_live_in_quotes(os::real_path(path::join(directory, source)) + source))
            throw UsageError(fmt::format("nvcc would let a shell run the path {}. Rename it", quoted_text(source)));
        Words command{"/bin/sh", "-c", R"(cd -- "$0" && exec "$@")", directory};
        append(command, argv);
        append(command,
               {"-c", "-o", stem_of(launches.size()) + ".o", "--fdevice-time-trace=" + stem_of(launches.size())});
        launches.push_back({source, {command, environment}});
    }

    std::vector<SourceCosts> costs;
    const auto at_once =
        std::min<std::uint64_t>(session.settings.job_limit(), os::memory().available_kb / memory_per_compile_kb);
    engine::run_side_by_side(launches, static_cast<unsigned>(at_once), session.listener.on_progress,
                             [&](std::size_t index, const os::Exit& exit) {
                                 const auto& [directory, source, argv] = compiles[index];
                                 if (!exit.ok())
                                     return session.listener.on_notice(fmt::format(
                                         "{} is left out, since it does not compile:\n{}", source, trim(exit.err)));
                                 costs.push_back(read_trace(stem_of(index) + ".json", directory));
                                 costs.back().source = path::normal(path::join(directory, source));
                                 for (const auto* suffix : {".o", ".json"}) os::remove_file(stem_of(index) + suffix);
                             });
    return costs;
}

}  // namespace cudac::analysis
