// The dynamic loader's search of a path like LD_LIBRARY_PATH.
#pragma once

#include <map>
#include <string>

namespace cudac::cache {

class LibrarySearch {
  public:
    explicit LibrarySearch(std::string library_path) : library_path_(std::move(library_path)) {}

    /// Where the loader would take the library from; empty if from none of the path's directories.
    std::string find(const std::string& name);

  private:
    std::string library_path_;
    std::map<std::string, bool> has_folders_for_processors_;
};

}  // namespace cudac::cache
