#include "launch/nvcc_wrapper.hpp"

#include "os/path.hpp"

namespace cudac::launch {
namespace {

bool prints_for_itself(const os::Exit& exit) {
    const auto lines = split(exit.err, "\n");
    const auto is_nvccs = [](const std::string& line) {
        return starts_with_any(line, {"#$ ", "nvcc warning", "nvcc info", "nvcc fatal", "nvcc error"});
    };
    return !exit.out.empty() || !std::all_of(lines.begin(), lines.end(), is_nvccs);
}

/// What the trace of a run with --dryrun cannot show.
std::string obstacle_in_script(std::string_view text) {
    if (contains(text, "dryrun")) return "treats --dryrun in its own way";
    if (contains_any(text, {"umask ", "ulimit "})) return "sets a umask or limits for nvcc";
    // The added --dryrun moves the others. A file with no #! line is a sourced one, whose $1 is its functions' own.
    if (text.starts_with("#!") &&
        contains_any(text, {"$1", "$2", "$3", "${1", "${2", "${3", "$#", "${@:", "shift", "argv[1]"}))
        return "takes its arguments by their position";
    return "";
}

std::string find_obstacle(const os::Trace& trace, const os::TracedProgram& nvcc, const os::Exit& exit,
                          const std::string& working_directory, const Workspace& workspace) {
    const auto& own = trace.before_nvcc;
    if (!own.gap.empty()) return own.gap;
    if (own.goes_on) return "does more after nvcc has started";
    if (nvcc.stream_inodes != trace.started[0].stream_inodes) return "redirects nvcc's output";
    if (nvcc.directory != working_directory) return "runs nvcc in another directory";
    // The two share their streams, so nothing shows which of them wrote.
    if (prints_for_itself(exit)) return "prints messages of its own, or the host compiler does";
    for (const auto& path : own.written) {
        if (!workspace.file_at(path) && !is_one_of(path, {"/dev/null", "/dev/tty"})) return "writes " + path;
    }
    for (const auto& path : own.read_by_scripts) {
        // These hold data, and cannot be mapped.
        if (path::is_within(path, "/sys")) continue;
        if (auto obstacle = obstacle_in_script(os::MappedFile(path).bytes()); !obstacle.empty()) return obstacle;
    }
    return "";
}

}  // namespace

bool may_be_wrapper(const std::string& nvcc) {
    return !os::is_file(os::real_path(nvcc) + ".profile") || os::read_head(nvcc, 2) == "#!";
}

WrapperConduct judge_wrapper(const os::Trace& trace, const os::Launch& launch, const os::Exit& exit,
                             const std::string& working_directory, const Workspace& workspace) {
    const auto nvcc = std::find_if(trace.started.rbegin(), trace.started.rend(),
                                   [](const auto& each) { return !each.directory.empty(); });
    if (nvcc == trace.started.rend()) return {.obstacle = "starts no nvcc that can be traced"};
    const auto& wrapper = launch.argv[0];
    if (trace.started[0].path != os::real_path(wrapper) && !trace.before_nvcc.read_by_scripts.contains(wrapper))
        return {.obstacle = "cannot be traced"};
    WrapperConduct conduct{
        find_obstacle(trace, *nvcc, exit, working_directory, workspace), {}, nvcc->process != trace.started[0].process};

    // A shell sets these for itself.
    const auto is_shells = [](std::string_view name) { return is_one_of(name, {"_", "SHLVL", "PWD", "OLDPWD"}); };
    auto given = launch.environment.variables;
    for (const auto& entry : nvcc->environment) {
        const auto name = entry.substr(0, entry.find('='));
        const auto value = entry.substr(std::min(name.size() + 1, entry.size()));
        const auto before = given.extract(name);
        if (!is_shells(name) && (!before || before.mapped() != value)) conduct.variables[name] = value;
    }
    for (const auto& [name, value] : given) {
        // A shell drops the variables whose names it could not use.
        const bool is_usable = std::all_of(name.begin(), name.end(), is_word_character);
        if (is_usable && !is_shells(name) && conduct.obstacle.empty()) conduct.obstacle = "unsets " + name;
    }
    for (const auto* own : {"LD_PRELOAD", "TMPDIR"}) {
        if (conduct.variables.contains(own) && conduct.obstacle.empty()) conduct.obstacle = fmt::format("sets {}", own);
    }
    return conduct;
}

}  // namespace cudac::launch
