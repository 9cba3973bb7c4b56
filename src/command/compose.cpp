#include "command/compose.hpp"

#include <array>

#include "command/escape.hpp"
#include "support/error.hpp"

namespace cudac::command {
namespace {

using flags::Item;
using flags::Role;

std::string phase_of(Kind kind) {
    static const Words phases{"-shared", "-lib", "-c", "", "-ptx", "-cubin", "-fatbin"};
    return phases.at(static_cast<std::size_t>(kind));
}

void add_nvcc(flags::Groups& groups, const std::string& word) { flags::add_flags(groups, flags::sort_flags({word})); }

/// --kind and -o decide the output's kind and path. An nvcc flag that names the output, or asks for another kind, is
/// refused.
void settle_phase(flags::Groups& groups, Kind kind) {
    const bool relocatable = flags::find_item(groups.nvcc, "device-c") != nullptr;
    std::erase_if(groups.nvcc, [&](const Item& item) {
        const auto& flag = item.spelling[0];
        if (item.is("output-file") || item.is("output-directory"))
            throw UsageError(fmt::format("the flag {} is not allowed; use cudac's own -o", flag));
        if (item.has_role(Role::preprocess) || item.has_role(Role::query)) {
            throw UsageError(fmt::format("the flag {} builds nothing; use it with `cudac nvcc`", flag));
        }
        if (!item.has_role(Role::phase)) return false;
        if (!kind_of_phase(item))
            throw UsageError(
                fmt::format("the flag {} does not fit --kind, whatever that is; use it with `cudac nvcc`", flag));
        if (kind_of_phase(item) == kind || (item.is("link") && links(kind))) return true;
        throw UsageError(
            fmt::format("the flag {} does not fit --kind {}", flag, kind_names().at(static_cast<std::size_t>(kind))));
    });
    if (relocatable) add_nvcc(groups, "-rdc=true");
}

void settle_optimisation(flags::Groups& groups, const Recipe& recipe) {
    if (recipe.drop_optimisation) {
        std::erase_if(groups.nvcc, [](const Item& item) { return item.is("optimize"); });
        std::erase_if(groups.host, [](const std::string& word) { return word.starts_with("-O"); });
        return;
    }
    const bool chosen = std::any_of(groups.nvcc.begin(), groups.nvcc.end(),
                                    [](const Item& item) {
                                        return item.is("optimize") || item.is("debug") || item.is("device-debug");
                                    }) ||
                        std::any_of(groups.host.begin(), groups.host.end(), [](const std::string& word) {
                            return starts_with_any(word, {"-O", "/O", "-g"});
                        });
    if (recipe.add_default_optimisation && !chosen) groups.nvcc.insert(groups.nvcc.begin(), flags::item("-O3"));
}

void add_platform_flags(flags::Groups& groups, const Recipe& recipe, const Platform& platform) {
    std::erase_if(groups.host, [&](const std::string& word) { return has(platform.dropped_host_flags, word); });
    if (recipe.kind == Kind::shared) {
        for (const auto& flag : platform.shared_host_flags) add_once(groups.host, flag);
    }
    if (recipe.hide_symbols && platform.has_visibility) groups.host.emplace_back("-fvisibility=hidden");
    for (const auto& family : platform.host_defaults) {
        if (std::find_first_of(groups.host.begin(), groups.host.end(), family.begin(), family.end()) ==
            groups.host.end())
            groups.host.push_back(family[0]);
    }
    for (const auto& name : recipe.python ? platform.python_defines : Words()) add_nvcc(groups, "-D" + name);
    if (flags::find_item(groups.nvcc, "machine") == nullptr) add_nvcc(groups, "-m64");
}

void add_link_flags(flags::Groups& groups, const Recipe& recipe, const Platform& platform) {
    for (const auto& directory : recipe.linkage.library_dirs) {
        if (directory.empty() || (has(recipe.toolkit_library_dirs, directory) && !platform.keeps_toolkit_library_dirs))
            continue;
        add_nvcc(groups, "-L" + directory);
    }
    if (platform.has_run_paths) {
        for (const auto& directory : recipe.linkage.run_paths) {
            if (contains(directory, ':')) {
                throw UsageError(
                    fmt::format("{} cannot be a run path, since the loader cuts those at ':'. Rename the directory, or "
                                "reach it through a link",
                                quoted_text(directory)));
            }
            if (!directory.empty()) groups.linker.push_back({"-rpath", directory});
        }
    } else {
        std::erase_if(groups.linker,
                      [](const Words& words) { return !words.empty() && words[0].starts_with("-rpath"); });
    }
    for (const auto& flag : platform.linker_flags) groups.linker.push_back({flag});
    if (recipe.kind == Kind::shared && recipe.version.value_or(toolkit::Version{4, 1}) >= toolkit::Version{4, 1}) {
        for (const auto& flag : platform.shared_linker_flags) groups.linker.push_back({flag});
    }
    if (!recipe.device_link) add_nvcc(groups, "--no-device-link");
}

std::string library_flag(const std::string& library) {
    if (!std::all_of(library.begin(), library.end(),
                     [](char c) { return is_word_character(c) || contains("+-.:", c); })) {
        throw UsageError(
            fmt::format("{} is not a library's name; give a library file as a source", quoted_text(library)));
    }
    // -lib, -lto and the like are options of nvcc's.
    return flags::item("-l" + library).is("library") ? "-l" + library : "--library=" + library;
}

}  // namespace

bool links(Kind kind) { return kind == Kind::shared || kind == Kind::executable; }

const Words& kind_names() {
    static const Words names{"shared", "static", "object", "executable", "ptx", "cubin", "fatbin"};
    return names;
}

std::string_view suffix_of(Kind kind, const Platform& platform) {
    const std::array<std::string_view, 7> suffixes{platform.shared_suffix,
                                                   platform.static_suffix,
                                                   platform.object_suffix,
                                                   platform.executable_suffix,
                                                   ".ptx",
                                                   ".cubin",
                                                   ".fatbin"};
    return suffixes.at(static_cast<std::size_t>(kind));
}

std::optional<Kind> kind_of_phase(const Item& item) {
    if (item.is("link")) return Kind::executable;
    if (item.is("device-c") || item.is("device-w")) return Kind::object;
    for (std::size_t index = 0; index < kind_names().size(); ++index) {
        const auto kind = static_cast<Kind>(index);
        if (phase_of(kind) == fmt::format("-{}", item.option->short_name)) return kind;
    }
    return std::nullopt;
}

Command compose(const Recipe& recipe, const Platform& platform) {
    auto groups = recipe.flags;
    settle_phase(groups, recipe.kind);
    settle_optimisation(groups, recipe);
    add_platform_flags(groups, recipe, platform);
    for (const auto& directory : recipe.include_dirs) {
        if (!directory.empty()) add_nvcc(groups, "-I" + directory);
    }
    if (links(recipe.kind)) add_link_flags(groups, recipe, platform);

    flags::Items items;
    if (const auto phase = phase_of(recipe.kind); !phase.empty()) items.push_back(flags::item(phase));
    append(items, escaped_arguments(groups, platform));
    if (!recipe.output.empty()) items.push_back(flags::item("-o", recipe.output));
    for (const auto& input : recipe.inputs) items.push_back(flags::input_item(input));
    if (links(recipe.kind)) {
        for (const auto& library : recipe.linkage.libraries) items.push_back(flags::item(library_flag(library)));
    }
    if (recipe.kind == Kind::shared) append(items, host_arguments(platform.shared_link_host_flags, platform));
    return {recipe.nvcc, std::move(items), std::move(groups)};
}

Words Command::argv() const {
    Words words{nvcc};
    append(words, flags::spelling(items));
    return words;
}

}  // namespace cudac::command
