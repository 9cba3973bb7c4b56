#pragma once

#include "support/text.hpp"

namespace cudac::report {

struct CompileCommand {
    std::string directory;
    std::string file;
    Words arguments;
};

/// Adds to a compile_commands.json, in place of any earlier entries for the same files. Safe beside other builds.
/// Throws Failure, and leaves the file alone, if it is not such a list.
void update_compilation_database(const std::string& database, const std::vector<CompileCommand>& commands);

}  // namespace cudac::report
