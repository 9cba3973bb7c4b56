// Environment variables as a value, and programs found through them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "support/text.hpp"

namespace cudac::os {

struct Environment {
    std::map<std::string, std::string> variables;

    static Environment current();
    [[nodiscard]] std::optional<std::string> find(const std::string& name) const;
    /// Empty if it is not set.
    [[nodiscard]] std::string get(const std::string& name) const { return find(name).value_or(""); }
    /// The items of one like PATH.
    [[nodiscard]] Words list(const std::string& name) const;
    [[nodiscard]] std::string home() const;
    /// Empty if none is named.
    [[nodiscard]] std::string temporary_directory() const;
};

/// With the suffix that programs have here.
std::string program_file(const std::string& name);
bool is_program_named(const std::string& path, const std::string& name);

/// Every place where a shell would look for the program, in order.
Words program_candidates(const std::string& name, const std::string& search_path);
bool is_program(const std::string& path);
/// Empty if there is none.
std::string find_program(const std::string& name, const std::string& search_path);
std::string own_executable();

}  // namespace cudac::os
