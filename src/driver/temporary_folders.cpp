#include "driver/temporary_folders.hpp"

#include "cache/keys.hpp"
#include "os/path.hpp"

namespace cudac::driver {
namespace {

/// Where the random part lies in a name; its size is 0 if there is none.
struct RandomPart {
    std::size_t start = 0;
    std::size_t size = 0;
};

RandomPart part_between(std::string_view name, std::string_view prefix, std::size_t size,
                        std::string_view suffix = "") {
    const bool fits = name.size() == prefix.size() + size + suffix.size() && name.starts_with(prefix) &&
                      name.ends_with(suffix) &&
                      std::ranges::all_of(name.substr(prefix.size(), size), is_word_character);
    return {prefix.size(), fits ? size : 0};
}

/// Python's mkdtemp makes these, in the temporary directory and for their owner alone.
RandomPart part_by_python(const std::string& name, const os::Environment& environment) {
    constexpr std::size_t size = 8;
    auto part = part_between(name, "tmp", size, ".build-temp");
    for (const auto* prefix : {"pip-build-env-", "pip-req-build-", "pip-install-", "pip-wheel-", "pip-download-",
                               "build-env-", "build-via-sdist-"}) {
        if (part.size == 0) part = part_between(name, prefix, size);
    }
    if (part.size == 0) return {};
    const auto directory = environment.temporary_directory();
    return os::is_private(path::join(directory.empty() ? "/tmp" : directory, name)) ? part : RandomPart();
}

RandomPart random_part(const Words& names, std::size_t index, const os::Environment& environment) {
    constexpr std::size_t uuid_size = 32;
    constexpr std::size_t uvs_size = 6;
    const auto& name = names[index];
    const auto parent = index > 0 ? names[index - 1] : "";
    // pip unpacks each requirement into NAME_UUID.
    if (starts_with_any(parent, {"pip-install-", "pip-wheel-", "pip-download-"}) &&
        part_by_python(parent, environment).size > 0)
        return part_between(name, name.substr(0, name.rfind('_') + 1), uuid_size);
    // With --no-cache, uv's whole cache is such a folder too.
    if (parent.starts_with("builds-v") || (index + 1 < names.size() && names[index + 1].starts_with("builds-v")))
        return part_between(name, ".tmp", uvs_size);
    return part_by_python(name, environment);
}

}  // namespace

os::FolderAliases find_temporary_folders(const flags::Call& call, const std::string& working_directory,
                                         const os::Environment& environment) {
    // A link would record the stable name as a path to be followed later. And gcc would name the working directory by
    // the link through which it was entered.
    const auto only_compiles = [](const flags::Item& item) {
        return is_one_of(item.spelling[0], {"-c", "--compile", "-dc", "--device-c"});
    };
    if (std::ranges::none_of(call.all, only_compiles) ||
        cache::recorded_directory(working_directory, environment) != working_directory)
        return {};
    auto words = flags::spelling(call.all);
    words.insert(words.begin(), working_directory);
    os::FolderAliases aliases;
    const auto is_taken = [&](const std::string& name) {
        return std::ranges::any_of(aliases, [&](const auto& each) { return each.real == name || each.stable == name; });
    };
    for (const auto& word : words) {
        const auto names = split(word, "/");
        for (std::size_t index = 0; index < names.size(); ++index) {
            const auto [start, size] = random_part(names, index, environment);
            for (char letter = 'X'; size > 0 && letter <= 'Z' && !is_taken(names[index]); ++letter) {
                const auto stable = std::string(names[index]).replace(start, size, size, letter);
                if (!is_taken(stable) && !contains(join(words, " "), stable)) aliases.push_back({names[index], stable});
            }
        }
    }
    return aliases;
}

void restore_real_names(CallResult& result, const os::FolderAliases& aliases) {
    if (aliases.empty()) return;
    const auto restore = [&](std::string& text) { text = os::with_real_names(std::move(text), aliases); };
    restore(result.cache.reason);
    for (auto& stage : result.plan.stages) restore(stage.source);
    for (auto& [stage, outcome] : result.added_stages) restore(stage.source);
    for (auto& kernel : result.kernels.kernels) restore(kernel.source);
    for (auto& stage : result.stages) {
        for (auto* text : {&stage.exit.out, &stage.exit.err, &stage.reason}) restore(*text);
    }
    for (const auto& file : result.depfiles) os::write_file(file, os::with_real_names(os::read_file(file), aliases));
}

}  // namespace cudac::driver
