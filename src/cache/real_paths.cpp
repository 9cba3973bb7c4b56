#include "cache/real_paths.hpp"

#include "os/path.hpp"

namespace cudac::cache {

const std::string& PathResolver::resolve(const std::string& path, unsigned links_followed) {
    constexpr unsigned most_links = 40;
    if (const auto known = resolved_.find(path); known != resolved_.end()) return known->second;
    const auto parent = path::parent(path);
    if (parent == path || links_followed > most_links) return resolved_[path] = path;
    const auto& directory = resolve(parent, links_followed);
    const auto name = path::name(path);
    if (name.empty() || name == ".") return resolved_[path] = directory;
    const auto here = directory == "." ? name : path::join(directory, name);
    if (name == "..") return resolved_[path] = path::normal(here);
    // Many spellings lead to one place.
    if (const auto known = resolved_.find(here); known != resolved_.end()) return resolved_[path] = known->second;
    const auto target = os::link_target(here);
    const auto& real = target.empty() ? here : resolve(path::join(directory, target), links_followed + 1);
    return resolved_[path] = resolved_[here] = real;
}

std::string find_redirected_path(const Dependencies& dependencies, bool stamps_moved) {
    PathResolver resolver;
    for (const auto& [path, dependency] : dependencies.real_paths) {
        if (resolver.resolve(path) != dependency.real_path) return path;
        if (!stamps_moved) continue;
        for (const auto& name : dependency.plain_files) {
            if (auto file = path::join(dependency.real_path, name); os::is_link(file)) return file;
        }
    }
    return "";
}

}  // namespace cudac::cache
