// What to build. Each field is an option of `cudac build`, described in docs/commands.md.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cudac {

enum class Kind { shared, static_library, object, executable, ptx, cubin, fatbin };

struct Request {
    std::vector<std::string> sources;
    std::string output;  ///< Empty: `name` with the usual suffix of `kind`.
    std::string name;    ///< Empty: the first source's stem.
    Kind kind = Kind::shared;
    std::vector<std::string> flags;  ///< Strings of mixed flags, each cut into words as a POSIX shell would.
    std::vector<std::string> libraries;
    std::vector<std::string> include_dirs;
    std::vector<std::string> library_dirs;
    std::vector<std::string> defines;
    std::vector<std::string> run_paths;
    std::vector<std::string> architectures;
    std::vector<std::string> settings;  ///< Strings in the grammar of THEANO_FLAGS.
    bool hide_symbols = false;
    bool unity = false;
    bool module = false;
    std::optional<std::string> python;  ///< The interpreter to build an extension for; empty: python3.
    std::string depfile;
    std::string compile_commands;
    unsigned jobs = 0;  ///< 0: the `jobs` setting.
    bool use_cache = true;
    bool dry_run = false;
    std::string platform;  ///< Empty: this machine's.
    bool show_noise = false;
    bool list_kernels = true;  ///< Fill Report::kernels.
    std::optional<unsigned> max_registers;
    bool fail_on_spill = false;

    std::vector<std::string> flag_words = {};  ///< More flags, after `flags`. Each is one literal word.
    bool count_spills = true;  ///< In Report::kernels. For a kernel with a stack, that takes a second run of ptxas.
};

}  // namespace cudac
