// What differs between the command lines of the three platforms.
#pragma once

#include <string_view>

#include "flags/groups.hpp"

namespace cudac::command {

struct Platform {
    std::string_view name;
    flags::Shell shell = flags::Shell::posix;  ///< Through which nvcc runs its stages.
    std::string_view live_in_quotes = "$`\"\\\n";
    std::string_view live_unquoted = "$`\\'\n;&|<>()*?";
    bool has_gnu_tools = true;
    bool has_run_paths = true;
    bool has_visibility = true;
    bool keeps_toolkit_library_dirs = false;
    bool links_against_python = false;
    std::string_view shared_suffix = ".so";
    std::string_view static_suffix = ".a";
    std::string_view object_suffix = ".o";
    std::string_view executable_suffix = {};
    std::string_view python_suffix = ".so";
    std::vector<Words> host_defaults =
        {};  ///< Sets of alternative host flags. A set's first is added unless the user gave one of the set.
    Words linker_flags = {};
    Words shared_host_flags = {};
    Words shared_link_host_flags = {};  ///< For the compiler as it drives the link.
    Words shared_linker_flags = {};     ///< From nvcc 4.1 on.
    Words python_defines = {};
    Words dropped_host_flags = {};
};

/// The one that cudac runs on, if `name` is empty. Throws UsageError for an unknown one.
const Platform& find_platform(std::string_view name);

}  // namespace cudac::command
