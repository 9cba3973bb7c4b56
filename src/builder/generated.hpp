// Sources that cudac writes itself. Each has a path made from its text, so that the cache knows it again.
#pragma once

#include "os/environment.hpp"
#include "support/digest.hpp"

namespace cudac::builder {

/// A private directory for this key, which lasts until it has not been asked for in a day.
std::string lasting_directory(const Digest& key, const os::Environment& environment, bool is_for_program = false);

std::string generated_source(const std::string& name, const std::string& text, const os::Environment& environment);

/// An #include of the file's absolute path, which keeps its name and lines in diagnostics.
std::string include_line(const std::string& file);

bool is_cuda_source(std::string_view file);

/// Puts one file that includes them all in the place of the CUDA and C++ sources. C sources stay apart.
Words join_sources(const Words& inputs, const std::string& name, const os::Environment& environment);

}  // namespace cudac::builder
