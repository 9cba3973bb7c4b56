#include "command/platform.hpp"

#include "os/host.hpp"
#include "support/error.hpp"

namespace cudac::command {

const Platform& find_platform(std::string_view name) {
    static const std::vector<Platform> platforms{
        {.name = "linux", .shared_host_flags = {"-fPIC"}},
        {.name = "darwin",
         .keeps_toolkit_library_dirs = true,
         .shared_host_flags = {"-fPIC"},
         .shared_link_host_flags = {"-undefined", "dynamic_lookup"},
         .shared_linker_flags = {"-pie"}},
        {.name = "win32",
         .shell = flags::Shell::cmd,
         .live_in_quotes = "%\"\n",
         .live_unquoted = "%&|<>^\n",
         .has_gnu_tools = false,
         .has_run_paths = false,
         .has_visibility = false,
         .links_against_python = true,
         .shared_suffix = ".dll",
         .static_suffix = ".lib",
         .object_suffix = ".obj",
         .executable_suffix = ".exe",
         .python_suffix = ".pyd",
         .host_defaults = {{"/Zi", "/Z7", "/ZI", "-Zi", "-Z7", "-ZI"},
                           {"/MD", "/MDd", "/MT", "/MTd", "-MD", "-MDd", "-MT", "-MTd"}},
         .linker_flags = {"/DEBUG"},
         .python_defines = {"HAVE_ROUND"},
         .dropped_host_flags = {"-Wno-write-strings", "-Wno-unused-label", "-Wno-unused-variable", "-fno-math-errno",
                                "-fPIC"}},
    };
    if (name.empty()) name = os::host().platform;
    for (const auto& platform : platforms) {
        if (name == platform.name) return platform;
    }
    throw UsageError(fmt::format("{} is not a platform; write linux, darwin or win32", quoted_text(name)));
}

}  // namespace cudac::command
