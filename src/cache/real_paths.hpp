// Which file a path names is a dependency of its own. gcc drops an include directory that is the same as another, and
// names a system header by its real path. A wrapper may choose a compiler by where a link points.
#pragma once

#include <unordered_map>

#include "cache/dependencies.hpp"

namespace cudac::cache {

/// Follows links, and looks at each directory on the way only once.
class PathResolver {
  public:
    /// A relative path stays relative unless a link makes it absolute, so that another checkout can have the same.
    const std::string& resolve(const std::string& path, unsigned links_followed = 0);

  private:
    std::unordered_map<std::string, std::string> resolved_;
};

/// The first path that now leads elsewhere; empty if none does. A plain file cannot become a link and keep its stamp,
/// so plain files are looked at only if `stamps_moved`.
std::string find_redirected_path(const Dependencies& dependencies, bool stamps_moved);

}  // namespace cudac::cache
