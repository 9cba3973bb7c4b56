// The places where settings are written, in their order of precedence.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "config/ini.hpp"
#include "os/environment.hpp"

namespace cudac::config {

struct Sources {
    Words set;  ///< The --set strings.
    os::Environment environment;
    std::string working_directory;
    unsigned process_id = 0;
    /// For `cudac nvcc`: Theano's keys keep their defaults, and a fault in Theano's own sources is passed over.
    bool ignore_theano = false;
};

struct Layer {
    std::function<std::optional<RawValue>(const std::string& key)> find;
    std::map<std::string, std::string> keys_and_sources;
    std::string directory;     ///< What its relative paths start from; empty for the working directory.
    bool is_projects = false;  ///< It is a checkout's cudac.ini, which the user may not have written.
};

/// The first wins.
std::vector<Layer> read_layers(const Sources& sources, Words& warnings);

/// CUDAC_CACHE_DIR for cache.dir.
std::string variable_for(std::string_view key);

std::string users_file(const os::Environment& environment);
/// The checkout's cudac.ini, in this directory or above; empty if there is none.
std::string nearest_project_file(std::string directory, Words& warnings);

}  // namespace cudac::config
