// Turns a description of a build into the one nvcc command that it stands for. Looks at nothing, runs nothing.
#pragma once

#include "command/platform.hpp"
#include "cudac/request.hpp"
#include "flags/groups.hpp"
#include "toolkit/libraries.hpp"
#include "toolkit/queries.hpp"

namespace cudac::command {

struct Recipe {
    std::string nvcc = "nvcc";
    std::optional<toolkit::Version> version;  ///< Unknown counts as current.
    Kind kind = Kind::shared;
    Words inputs;
    std::string output;  ///< Empty: nvcc names one file after each input.
    flags::Groups flags;
    Words include_dirs;
    toolkit::Linkage linkage;
    Words toolkit_library_dirs;  ///< Those that nvcc searches by itself.
    bool hide_symbols = false;
    bool python = false;
    bool drop_optimisation = false;
    bool add_default_optimisation = true;
    bool device_link = true;
};

struct Command {
    std::string nvcc;
    flags::Items items;    ///< nvcc's arguments, escaped.
    flags::Groups groups;  ///< The flags before escaping.

    [[nodiscard]] Words argv() const;
};

Command compose(const Recipe& recipe, const Platform& platform);

bool links(Kind kind);
std::string_view suffix_of(Kind kind, const Platform& platform);
/// The names that --kind takes, in the order of the enumeration.
const Words& kind_names();

/// What a flag such as -c or -shared makes; nothing if no kind does that.
std::optional<Kind> kind_of_phase(const flags::Item& item);

}  // namespace cudac::command
