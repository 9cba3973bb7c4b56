#include "os/folder_aliases.hpp"

#include "support/text.hpp"

namespace cudac::os {
namespace {

FolderAliases& aliases_in_use() {
    static FolderAliases aliases;
    return aliases;
}

std::string renamed(const std::string& text, const std::string& from, const std::string& to) {
    return replace_all(text, '/' + from, '/' + to);
}

}  // namespace

std::string with_stable_names(std::string text, const FolderAliases& aliases) {
    for (const auto& [real, stable] : aliases) text = renamed(text, real, stable);
    return text;
}

std::string with_real_names(std::string text, const FolderAliases& aliases) {
    for (const auto& [real, stable] : aliases) text = renamed(text, stable, real);
    return text;
}

std::string encode_for_tracer(const FolderAliases& aliases) {
    std::string text;
    for (const auto& [real, stable] : aliases) text.append("/").append(real).append("/").append(stable);
    return text;
}

void use_folder_aliases(FolderAliases aliases) { aliases_in_use() = std::move(aliases); }

std::string on_disk(const std::string& path) { return with_real_names(path, aliases_in_use()); }

}  // namespace cudac::os
