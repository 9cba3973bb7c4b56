#include "report/locations.hpp"

#include <fmt/format.h>

#include "diagnostics/names.hpp"
#include "diagnostics/user_code.hpp"
#include "os/files.hpp"
#include "os/path.hpp"

namespace cudac::report {
namespace {

/// That of the stage that failed, or else the first. A call that only links has just its output.
std::string main_file_of(const Report& report) {
    const auto source = std::ranges::max_element(report.stages, {}, [](const Report::Stage& stage) {
        return std::pair(!stage.source.empty(), stage.status == "failed");
    });
    if (source != report.stages.end() && !source->source.empty()) return source->source;
    const auto named = std::ranges::find_if(report.command, [](const std::string& word) {
        return ends_with_any(word, {".cu", ".cpp", ".o", ".obj"});
    });
    return named != report.command.end() ? *named : report.outputs.empty() ? "" : report.outputs[0].path;
}

}  // namespace

std::string repository_root(const os::Environment& environment) {
    const auto directory = os::working_directory();
    const auto workspace = environment.get("GITHUB_WORKSPACE");
    return os::real_path(workspace.empty() ? os::repository_of(directory).value_or(directory) : workspace);
}

Location location_of(const Report::Diagnostic& diagnostic, const Report& report, const std::string& root) {
    Location location{diagnostic.file, diagnostic.line, diagnostic.column};
    if (!diagnostic.user_file.empty() &&
        (diagnostic.user_file != location.file || diagnostic.user_line != location.line))
        location = {diagnostic.user_file, diagnostic.user_line};
    if (location.file.empty()) location = {main_file_of(report)};
    if (location.file.empty()) return location;
    // A report of release 0.1.0 does not name its directory, so its relative paths stay as they are.
    const auto file = report.directory.empty() ? location.file : path::join(report.directory, location.file);
    if (!path::is_absolute(file)) return location;
    for (const auto& spelling : {path::normal(file), os::real_path(file)}) {
        if (!path::is_within(spelling, root)) continue;
        location.file = path::relative(spelling, root);
        return location;
    }
    // Reports may be read in another job than they were written in, where a relative path still means the same.
    return location;
}

std::string full_message(const Report::Diagnostic& diagnostic) {
    Words lines{diagnostics::with_readable_symbols(diagnostic.message)};
    if (diagnostics::is_from_library(diagnostic))
        lines.push_back(fmt::format("Raised at {}:{}", diagnostic.file, diagnostic.line));
    add_once(lines, diagnostic.hint);
    return join(lines, "\n");
}

}  // namespace cudac::report
