// Where the libraries of a link are, and what follows from that.
#pragma once

#include "toolkit/toolkit.hpp"

namespace cudac::toolkit {

struct Linkage {
    Words libraries;  ///< As -l takes them.
    Words library_dirs;
    Words run_paths;
};

/// Adds the directories that the linker and the loader need for these libraries: the toolkit's, those of modules
/// in `compile_directory`, and the user's own that hold a shared one. Never a run path to stubs.
Linkage locate_libraries(Linkage wanted, const Toolkit& toolkit, const std::string& compile_directory);

/// Whether an object or archive, given or found through -l, may hold relocatable device code.
bool may_need_device_link(const Words& inputs, const Linkage& linkage, const Toolkit& toolkit,
                          const os::Environment& environment);

bool is_shared_library(std::string_view file);

}  // namespace cudac::toolkit
