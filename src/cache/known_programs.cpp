#include "cache/known_programs.hpp"

#include "os/compiler_names.hpp"
#include "support/text.hpp"

namespace cudac::cache {

bool is_known_program(std::string_view program) {
    const auto name = os::without_target_and_version(program);
    return os::names_host_compiler(program) ||
           is_one_of(name, {"nvcc", "cudafe++", "cicc", "ptxas", "tileiras", "fatbinary", "nvlink", "bin2c"}) ||
           is_one_of(name, {"cc1", "cc1plus", "collect2", "lto1", "as", "ld", "ld.bfd", "ld.gold", "gold", "ld.lld",
                            "lld", "ar", "ranlib", "nm", "strip", "objcopy", "ccache"}) ||
           os::after_last(program, '/') == "lto-wrapper" ||
           is_one_of(name,
                     {"sh", "dash", "bash", "env", "nice", "test", "[", "true", "false", "echo", "printf", "sleep"}) ||
           is_one_of(name, {"basename", "dirname", "readlink", "realpath", "which", "ls",   "cat",
                            "cp",       "mv",      "rm",       "mkdir",    "cut",   "expr", "grep",
                            "head",     "sed",     "sort",     "tail",     "tr",    "uniq", "wc"});
}

std::string_view unsteady_name_in(std::string_view script) {
    // All the parameters that POSIX and bash fill in from the process, the machine or the clock.
    for (const std::string_view name :
         {"$$", "${$}", "PPID", "BASHPID", "RANDOM", "SRANDOM", "SECONDS", "HOSTNAME", "UID", "EUID", "GROUPS"}) {
        for (auto at = script.find(name); at != std::string_view::npos; at = script.find(name, at + 1)) {
            const auto end = at + name.size();
            const bool is_whole = (at == 0 || !is_word_character(script[at - 1])) &&
                                  (end == script.size() || !is_word_character(script[end]));
            if (is_whole || name[0] == '$') return name;
        }
    }
    return contains(script, ")T")                                  ? "printf's %()T"
           : contains_any(script, {"/dev/random", "/dev/urandom"}) ? "/dev/urandom"
                                                                   : "";
}

}  // namespace cudac::cache
