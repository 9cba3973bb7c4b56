#include "os/environment.hpp"

#include "os/files.hpp"
#include "os/host.hpp"
#include "os/path.hpp"

namespace cudac::os {

std::optional<std::string> Environment::find(const std::string& name) const {
    const auto found = variables.find(name);
    if (found == variables.end()) return std::nullopt;
    return found->second;
}

std::string Environment::temporary_directory() const { return get(host().temporary_variable); }

Words Environment::list(const std::string& name) const { return split(get(name), host().list_separator); }

std::string program_file(const std::string& name) {
    return lower(name).ends_with(host().program_suffix) ? name : fmt::format("{}{}", name, host().program_suffix);
}

bool is_program_named(const std::string& path, const std::string& name) {
    const auto file = program_file(path::name(path));
    // On Windows, the only host with a program suffix, names are compared without regard to case.
    return (host().program_suffix.empty() ? file : lower(file)) == program_file(name);
}

Words program_candidates(const std::string& name, const std::string& search_path) {
    const auto file = program_file(name);
    if (path::has_directory(name)) return {file};
    Words candidates;
    for (std::size_t start = 0; start <= search_path.size();) {
        const auto end = std::min(search_path.find(host().list_separator, start), search_path.size());
        candidates.push_back(path::join(end == start ? "." : search_path.substr(start, end - start), file));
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

}  // namespace cudac::os
