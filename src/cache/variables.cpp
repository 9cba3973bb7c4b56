#include "cache/variables.hpp"

#include "os/hasher.hpp"

namespace cudac::cache {
namespace {

/// cudac, make or the shell sets these anew for each call. What a search of PATH finds is a dependency of its own.
bool is_volatile(std::string_view name) {
    return is_one_of(name, {"PATH", "OLDPWD", "TMPDIR", "MAKEFLAGS", "CARGO_MAKEFLAGS", "MAKELEVEL", "MFLAGS", "SHLVL",
                            "_"}) ||
           starts_with_any(name, {"CUDAC_", "MAKE_TERM"});
}

bool computes_names(std::string_view script) {
    return contains_any(script, {"eval ", "${!", "${(P)", "printenv", "$(env", "`env", "env |", "env|", "set |",
                                 "export -p", "declare -n", "local -n", "compgen", "ENVIRON["});
}

}  // namespace

std::optional<Digest> digest_of_variable(const os::Environment& environment, const std::string& name) {
    const auto value = environment.find(name);
    return value ? std::optional(os::digest_of(*value)) : std::nullopt;
}

Digest digest_of_environment(const os::Environment& environment) {
    os::Hasher hasher;
    for (const auto& [name, value] : environment.variables) {
        if (!is_volatile(name)) hasher.add(name).add(value);
    }
    return hasher.digest();
}

void add_variable(Dependencies& dependencies, const os::Environment& environment, const std::string& name) {
    // Compilers ask for these too. The directory is in the key wherever it can reach a result, TMPDIR wins over the
    // other temporary directories, and a terminal's properties shape nothing that is sent down a pipe.
    if (!is_volatile(name) && !is_one_of(name, {"PWD", "TMP", "TEMP", "TERM", "COLORTERM", "COLUMNS"}))
        dependencies.variables[name] = digest_of_variable(environment, name);
}

void add_script_variables(Dependencies& dependencies, const os::Environment& environment, std::string_view text) {
    if (computes_names(text))
        dependencies.circumstances[Circumstance::whole_environment] = digest_of_environment(environment);
    // Any word may be a name: arithmetic needs no $. The three that are left out never reach a script as they were
    // given.
    for (const auto* start = text.begin(); start != text.end();) {
        const auto* end = std::find_if_not(start, text.end(), is_word_character);
        const std::string name(start, end);
        if (!name.empty() && !is_digit(name[0]) && !is_one_of(name, {"_", "OLDPWD", "TMPDIR"}))
            dependencies.variables[name] = digest_of_variable(environment, name);
        start = name.empty() ? start + 1 : end;
    }
}

bool may_use_any_variable(std::string_view program_name) {
    return starts_with_any(program_name, {"python", "pypy", "perl", "ruby", "node", "tclsh", "java"}) ||
           is_one_of(program_name, {"printenv", "envsubst", "make", "cmake", "fish", "csh", "tcsh"});
}

bool is_shell(std::string_view program_name) {
    return is_one_of(program_name, {"sh", "dash", "bash", "ash", "ksh", "mksh", "zsh", "busybox"});
}

}  // namespace cudac::cache
