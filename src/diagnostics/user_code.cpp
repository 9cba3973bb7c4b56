#include "diagnostics/user_code.hpp"

#include "diagnostics/message_parts.hpp"
#include "os/files.hpp"
#include "os/path.hpp"

namespace cudac::diagnostics {
namespace {

bool is_library_folder(const std::string& name) {
    return name.starts_with('.') ||
           is_one_of(lower(name), {"thrust",  "cub",    "cccl",     "libcudacxx",  "cutlass",       "cute",
                                   "eigen",   "boost",  "kokkos",   "third_party", "thirdparty",    "3rdparty",
                                   "_deps",   "extern", "external", "vendor",      "site-packages", "dist-packages",
                                   "targets", "usr",    "opt",      "c++"});
}

std::string common_directory(std::string directory, const std::string& other) {
    while (!path::is_within(other, directory) && directory != path::parent(directory))
        directory = path::parent(directory);
    return directory;
}

}  // namespace

UserCode::UserCode(const std::string& source, std::string working_directory)
    : source_(source),
      working_directory_(std::move(working_directory)),
      source_directory_(path::normal(path::join(working_directory_, source.empty() ? "." : path::parent(source)))),
      root_(os::repository_of(source_directory_).value_or(common_directory(source_directory_, working_directory_))) {}

bool UserCode::holds(const std::string& file) const {
    const auto directory = path::normal(path::parent(path::join(working_directory_, file)));
    if (!path::is_within(directory, root_)) return false;
    // The folders above the source are the user's, whatever they are called.
    const auto shared = common_directory(source_directory_, directory);
    return std::ranges::none_of(split(directory.substr(shared.size()), "/\\"), is_library_folder);
}

void UserCode::locate(Diagnostic& diagnostic) const {
    if (diagnostic.file.empty()) {
        diagnostic.user_file = source_;
        return;
    }
    auto frames = take_apart(diagnostic).frames;
    frames.insert(frames.begin(), {diagnostic.file, diagnostic.line});
    const auto own = std::ranges::find_if(frames, [&](const Frame& frame) { return holds(frame.file); });
    if (own == frames.end()) return;
    diagnostic.user_file = own->file;
    diagnostic.user_line = own->line;
}

}  // namespace cudac::diagnostics
