#include "os/environment.hpp"

#include <pwd.h>
#include <unistd.h>

#include "os/files.hpp"
#include "support/path.hpp"

namespace cudac::os {

Environment Environment::current() {
    Environment environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        const auto equals = text.find('=');
        if (equals != std::string_view::npos)
            environment.variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return environment;
}

std::optional<std::string> Environment::find(const std::string& name) const {
    const auto found = variables.find(name);
    if (found == variables.end()) return std::nullopt;
    return found->second;
}

std::string Environment::home() const {
    if (auto directory = get("HOME"); !directory.empty()) return directory;
    const passwd* user = getpwuid(geteuid());
    return user != nullptr ? user->pw_dir : "/";
}

Words program_candidates(const std::string& name, const std::string& search_path) {
    if (contains(name, '/')) return {name};
    Words candidates;
    for (std::size_t start = 0; start <= search_path.size();) {
        const auto end = std::min(search_path.find(':', start), search_path.size());
        candidates.push_back(path::join(end == start ? "." : search_path.substr(start, end - start), name));
        start = end + 1;
    }
    return candidates;
}

bool is_program(const std::string& path) {
    const auto file = status(path);
    return file.type == FileType::regular && file.executable;
}

std::string find_program(const std::string& name, const std::string& search_path) {
    const auto candidates = program_candidates(name, search_path);
    const auto found = std::find_if(candidates.begin(), candidates.end(), is_program);
    return found == candidates.end() ? "" : *found;
}

std::string own_executable() { return real_path("/proc/self/exe"); }

}  // namespace cudac::os
