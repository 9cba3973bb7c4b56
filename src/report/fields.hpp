// The --json output of the commands that print a few named values.
#pragma once

#include <vector>

#include "config/keys.hpp"

namespace cudac::report {

struct Field {
    std::vector<std::string> path;  ///< Names of nested objects. A number stands for a place in a list.
    config::Value value;
};

std::string fields_as_json(const std::vector<Field>& fields, bool is_list = false);

}  // namespace cudac::report
