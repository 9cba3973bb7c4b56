#include "cache/pragma_once_duplicates.hpp"

#include "os/io.hpp"

namespace cudac::cache {
namespace {

bool may_be_once_only(const std::string& path) {
    const os::MappedFile file(path);
    const auto text = file.bytes();
    return !text.starts_with("\177ELF") && (contains(text, "once") || contains(text, "import"));
}

}  // namespace

Words pragma_once_duplicates(const Dependencies& dependencies) {
    using File = decltype(dependencies.files)::value_type;
    std::map<decltype(Digest::bytes), std::vector<const File*>> by_text;
    for (const auto& file : dependencies.files) {
        if (file.second.digest) by_text[file.second.digest->bytes].push_back(&file);
    }
    Words duplicates;
    for (const auto& [text, files] : by_text) {
        const auto& first = *files[0];
        // A stamp is blank while its file is too fresh to be vouched for.
        const auto is_other_file = [&](const File* file) {
            return file->second.stamp != first.second.stamp || file->second.stamp == os::Stamp();
        };
        if (std::none_of(files.begin() + 1, files.end(), is_other_file) || !may_be_once_only(first.first)) continue;
        for (const auto* file : files) duplicates.push_back(file->first);
    }
    return duplicates;
}

}  // namespace cudac::cache
