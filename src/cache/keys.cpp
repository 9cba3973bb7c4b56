#include "cache/keys.hpp"

#include "os/files.hpp"
#include "os/hasher.hpp"
#include "os/linux/trace_record.hpp"
#include "os/machine.hpp"

namespace cudac::cache {

bool shapes_results(std::string_view variable) {
    // gcc reads these only when it colours its messages, and then the trace shows it.
    if (is_one_of(variable, {"GCC_COLORS", "GCC_URLS"})) return false;
    // Which libraries it leads to is among the dependencies.
    if (variable == "LD_LIBRARY_PATH") return false;
    if (variable == os::hidden_directory_variable) return true;
    return starts_with_any(variable, {"LD_", "LC_", "GCC_", "NIX_", "GLIBC_"}) ||
           is_one_of(variable,
                     {"LANG", "LANGUAGE", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
                      "COMPILER_PATH", "SOURCE_DATE_EPOCH", "INCLUDES", "SYSTEM_INCLUDES", "LIBRARIES", "CUDAFE_FLAGS",
                      "PTXAS_FLAGS", "BASH_ENV", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"});
}

Digest base_key(const os::Environment& environment, const Words& shortcuts) {
    os::Hasher hasher;
    // This is not cudac's version, so that the cache outlives an upgrade. Raise it when a stored result may be wrong.
    hasher.add("results 8").add(shortcuts);
    for (const auto& [name, value] : environment.variables) {
        if (shapes_results(name)) hasher.add(name).add(value);
    }
    return hasher.digest();
}

std::string recorded_directory(const std::string& working_directory, const os::Environment& environment) {
    // gcc prefers PWD, which may go through a link, if it names this directory.
    const auto logical = environment.get("PWD");
    const bool is_alias =
        !logical.empty() && logical != working_directory && os::real_path(logical) == working_directory;
    return is_alias ? working_directory + '\n' + logical : working_directory;
}

CommandDigests::CommandDigests(const plan::Graph& graph, const std::string& recorded_directory)
    : graph_(graph), directory_(recorded_directory) {
    os::Hasher hasher;
    for (const auto& [name, value] : graph.variables) {
        // What a search of these finds is among the dependencies. No tool learns the real name behind an alias.
        if (!is_one_of(name, {"PATH", "LD_LIBRARY_PATH", os::aliases_variable})) hasher.add(name).add(value);
    }
    variables_ = hasher.digest();
}

Digest CommandDigests::of(const plan::Stage& stage) const {
    os::Hasher hasher;
    hasher.add(variables_).add(stage.kind->name).add(stage.argv()).add(stage.outputs()).add(stage.seed);
    if (!graph_.units[stage.unit].is_movable) hasher.add(directory_);
    if (stage.traits.native_tuning) hasher.add(os::processor_identity());
    return hasher.digest();
}

}  // namespace cudac::cache
