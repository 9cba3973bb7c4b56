// AWS's config and credentials files, read as boto3 reads them. They look like cudac's own settings files, but follow
// other rules: no profile inherits from [default], names keep their case, and a value may hold settings of its own.
#pragma once

#include <map>

#include "os/environment.hpp"

namespace cudac::aws {

/// A nested setting has a dotted key, as in `s3.addressing_style`.
using Section = std::map<std::string, std::string>;
using Sections = std::map<std::string, Section>;

/// Throws Failure that names the file and line, and quotes nothing, since the line may hold a key.
Sections read_sections(std::string_view bytes, const std::string& file);
/// Empty if there is no such file.
Sections read_sections_of_file(const std::string& file, const os::Environment& environment);

/// Empty if it is not set.
std::string value_in(const Section& section, const std::string& key);

struct Profiles {
    /// Throws Failure if a file cannot be read, or a variable names a profile that neither file has.
    explicit Profiles(os::Environment variables);

    /// The first of the variables that is set, or else the chosen profile's value.
    [[nodiscard]] std::string setting(Names variables, const std::string& key) const;
    [[nodiscard]] bool is_on(Names variables, const std::string& key) const {
        return lower(setting(variables, key)) == "true";
    }
    [[nodiscard]] Section profile(const std::string& wanted) const;

    os::Environment environment;
    std::string name;         ///< Of the chosen profile.
    Sections in_config;       ///< By the profile's name.
    Sections in_credentials;  ///< Likewise.
    Sections services;
};

}  // namespace cudac::aws
