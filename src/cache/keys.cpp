#include "cache/keys.hpp"

#include "os/files.hpp"
#include "os/hasher.hpp"
#include "os/machine.hpp"

namespace cudac::cache {

bool shapes_results(std::string_view variable) {
    return starts_with_any(variable, {"LD_", "LC_", "GCC_", "NVCC_", "NIX_", "GLIBC_"}) ||
           is_one_of(variable, {"LANG", "LANGUAGE", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
                                "COMPILER_PATH", "SOURCE_DATE_EPOCH", "INCLUDES", "SYSTEM_INCLUDES", "LIBRARIES",
                                "CUDAFE_FLAGS", "PTXAS_FLAGS", "BASH_ENV"});
}

Digest key_of_surroundings(const os::Environment& environment) {
    os::Hasher hasher;
    // Not cudac's version, so that the cache outlives an upgrade. Raise it when a stored result may be wrong.
    hasher.add("results 2");
    for (const auto& [name, value] : environment.variables) {
        if (shapes_results(name)) hasher.add(name).add(value);
    }
    return hasher.digest();
}

std::string place_of(const std::string& working_directory, const os::Environment& environment) {
    // gcc prefers PWD, which may go through a link, if it names this directory.
    const auto logical = environment.get("PWD");
    const bool is_alias =
        !logical.empty() && logical != working_directory && os::real_path(logical) == working_directory;
    return is_alias ? fmt::format("{}\n{}", working_directory, logical) : working_directory;
}

Keys::Keys(const plan::Plan& plan, const os::Environment& environment, const std::string& working_directory)
    : plan_(plan), place_(place_of(working_directory, environment)) {
    os::Hasher hasher;
    hasher.add(key_of_surroundings(environment));
    for (const auto& [name, value] : plan.variables) {
        // What PATH finds is among the facts.
        if (name != "PATH") hasher.add(name).add(value);
    }
    surroundings_ = hasher.digest();
}

Digest Keys::of_command(const plan::Stage& stage) const {
    os::Hasher hasher;
    hasher.add(surroundings_).add(plan::name_of(stage.kind)).add(stage.argv).add(stage.outputs).add(stage.salt);
    if (!plan_.units[stage.unit].is_movable) hasher.add(place_);
    if (stage.is_tuned_to_this_processor()) hasher.add(os::processor_identity());
    return hasher.digest();
}

Digest Keys::for_these_outputs(const Digest& key) const {
    return os::Hasher().add(key).add(plan_.output_paths).digest();
}

}  // namespace cudac::cache
