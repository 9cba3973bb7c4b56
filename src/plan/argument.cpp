#include "plan/argument.hpp"

#include "os/path.hpp"
#include "os/shared_directory.hpp"

namespace cudac::plan {

void Argument::spell(Words& words) const {
    if (is_implicit) return;
    if (!option.empty()) words.emplace_back(option);
    words.push_back(prefix + (use == Use::literal ? value : in_scratch(value)));
    words.back() += suffix;
}

Argument implicit_file(std::string file, Use use, Role role) {
    return {.value = std::move(file), .use = use, .role = role, .is_implicit = true};
}

std::string in_scratch(std::string_view file) { return path::join(os::SharedDirectory::path_for_children, file); }

}  // namespace cudac::plan
