#include "builder/linking.hpp"

#include "driver/destinations.hpp"
#include "os/path.hpp"

namespace cudac::builder {
namespace {

/// Returns the file by the name that the link must use. The loader finds it by its soname or, if it has none, by that
/// name.
std::string add_run_path_of(const std::string& shared_library, toolkit::Linkage& linkage) {
    auto file = path::join(os::real_path(path::parent(shared_library)), path::name(shared_library));
    add_once(linkage.run_paths, path::parent(file));
    return file;
}

/// Libraries that keep their place among the linker's flags need their directories and run paths like any other.
void locate_placed_libraries(command::Recipe& recipe, const toolkit::Toolkit& toolkit,
                             const std::string& compile_directory) {
    auto& groups = recipe.flags;
    auto wanted = recipe.linkage;
    wanted.libraries = groups.placed_libraries;
    const auto located = toolkit::locate_libraries(wanted, toolkit, compile_directory);
    recipe.linkage.library_dirs = located.library_dirs;
    recipe.linkage.run_paths = located.run_paths;
    const auto respell = [&](const std::string& from, const std::string& to) {
        std::replace(groups.linker.begin(), groups.linker.end(), Words{from}, Words{to});
    };
    for (std::size_t i = 0; i < located.libraries.size(); ++i)
        respell("-l" + wanted.libraries[i], "-l" + located.libraries[i]);
    for (const auto& file : groups.placed_files) {
        if (toolkit::is_shared_library(file)) respell(file, add_run_path_of(file, recipe.linkage));
    }
}

/// nvlink does not see the linker's flags, so an archive there with relocatable code is given to nvcc a second time.
void offer_placed_archives(command::Recipe& recipe, const toolkit::Toolkit& toolkit,
                           const os::Environment& environment) {
    for (const auto& name : recipe.flags.placed_libraries) {
        if (toolkit::may_need_device_link({}, {{name}, recipe.linkage.library_dirs, {}}, toolkit, environment))
            recipe.linkage.libraries.push_back(name);
    }
    for (const auto& file : recipe.flags.placed_files) {
        if (!toolkit::is_shared_library(file) && toolkit::may_need_device_link({file}, {}, toolkit, environment))
            recipe.inputs.push_back(file);
    }
}

bool needs_device_link(const Preparation& preparation, const os::Environment& environment) {
    const auto& recipe = preparation.recipe;
    auto items = recipe.flags.nvcc;
    append(items, preparation.indirect_flags);
    auto files = recipe.inputs;
    auto linkage = recipe.linkage;
    for (const auto& item : items) {
        if ((item.is("relocatable-device-code") && item.value != "false") || item.is("dlink-time-opt") ||
            item.is("lto") || item.is("extensible-whole-program") || item.is("host-linker-script"))
            return true;
        if (item.option == nullptr) files.push_back(item.spelling[0]);
        if (item.is("library")) append(linkage.libraries, split(item.value, ","));
        if (item.is("library-path")) append(linkage.library_dirs, split(item.value, ","));
    }
    std::erase_if(files,
                  [](const std::string& file) { return driver::is_source(file) || toolkit::is_shared_library(file); });
    return toolkit::may_need_device_link(files, linkage, *preparation.toolkit, environment);
}

}  // namespace

void settle_link(Preparation& preparation, const driver::Session& session) {
    auto& recipe = preparation.recipe;
    const auto& toolkit = *preparation.toolkit;
    const auto& options = recipe.flags.nvcc;
    if (!preparation.platform->has_gnu_tools) {
        // cudac cannot look into these libraries, so the device link stays.
        for (const auto& library : recipe.linkage.libraries) {
            const auto module = path::join(session.settings.compiledir, library);
            if (os::is_directory(module)) add_once(recipe.linkage.library_dirs, module);
        }
        return;
    }
    if (const auto* runtime = flags::find_item(options, "cudart"); runtime != nullptr && runtime->value == "shared")
        add_once(recipe.linkage.libraries, "cudart");
    if (!recipe.flags.placed_libraries.empty() || !recipe.flags.placed_files.empty()) {
        locate_placed_libraries(recipe, toolkit, session.settings.compiledir);
        offer_placed_archives(recipe, toolkit, session.environment);
    }
    recipe.linkage = toolkit::locate_libraries(recipe.linkage, toolkit, session.settings.compiledir);
    recipe.toolkit_library_dirs = {toolkit.own_library_dir()};
    for (auto& input : recipe.inputs) {
        if (toolkit::is_shared_library(input)) input = add_run_path_of(input, recipe.linkage);
    }
    recipe.device_link = needs_device_link(preparation, session.environment);
}

}  // namespace cudac::builder
