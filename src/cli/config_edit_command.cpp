// cudac config set, and cudac config unset.
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "config/flag_string.hpp"
#include "config/ini_editor.hpp"
#include "config/layers.hpp"
#include "driver/session.hpp"
#include "os/host.hpp"
#include "os/io.hpp"
#include "os/lock.hpp"
#include "os/path.hpp"

namespace cudac::cli {
namespace {

std::string settings_file_for(bool is_for_project, const os::Environment& environment) {
    if (!is_for_project) return config::users_file(environment);
    Words warnings;
    const auto here = os::working_directory();
    const auto root = os::repository_of(here).value_or("");
    auto nearest = config::nearest_project_file(here, warnings);
    // One above the checkout serves other checkouts too.
    if (!nearest.empty() && (root.empty() || path::is_within(nearest, root))) return nearest;
    return path::join(root.empty() ? here : root, "cudac.ini");
}

/// A relative path in a settings file starts from the file's directory, and the user typed it in this one.
std::string as_seen_from(const std::string& file, bool is_for_project, const config::Key& key,
                         const std::string& value) {
    if (!config::is_path(key, value)) return value;
    auto paths = key.name == "cache.base_dir" ? split(value, os::host().list_separator) : Words{value};
    for (auto& each : paths) {
        if (path::is_absolute(each) || each.starts_with('~')) continue;
        each = path::normal(path::join(os::working_directory(), each));
        if (is_for_project) each = path::relative(each, path::parent(file));
    }
    return join(paths, os::host().list_separator);
}

void check_setting(const ConfigEdit& edit, const std::string& name, const os::Environment& environment) {
    const auto* key = config::find_key(name);
    if (key == nullptr) throw UsageError(config::describe_unknown_key(name));
    if (name == "project_settings" && edit.is_for_project)
        throw UsageError("project_settings cannot be set in a checkout's cudac.ini");
    try {
        config::read_value(key->type, edit.value.value_or(""), environment.home());
    } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: {}", name, error.what()));
    }
}

/// `expected` is how the value's source should now start.
void warn_if_overridden(const std::string& key, const std::string& expected, const os::Environment& environment) {
    std::string warning;
    try {
        const auto source = driver::load_settings({}, environment, false).at(key).source;
        if (!source.starts_with(expected)) warning = fmt::format("here, {} still comes from {}", key, source);
    } catch (const UsageError& error) {
        warning = error.what();
    }
    if (!warning.empty()) print_warning(warning);
}

}  // namespace

int config_edit_command(const ConfigEdit& edit) {
    const auto environment = os::Environment::current();
    const auto name = lower(edit.key);
    const auto file = settings_file_for(edit.is_for_project, environment);
    const auto* key = config::find_key(name);
    if (edit.value) check_setting(edit, name, environment);
    if (edit.value) os::make_directories(path::parent(file));
    const auto lock =
        os::is_directory(path::parent(file)) ? std::optional(os::FileLock::take(file + ".lock")) : std::nullopt;
    const auto before = os::is_file(file) ? os::read_file(file, config::largest_text) : "";

    if (!edit.value) {
        // A key that is not known can still be taken out.
        const auto after = config::without_setting(before, file, name);
        const bool is_there = after != config::without_setting(before, file, "");
        if (!is_there && key == nullptr) throw UsageError(config::describe_unknown_key(name));
        if (is_there) os::rewrite_file(file, after);
        print_result(fmt::format("{} {} {}\n", name, is_there ? "is taken out of" : "has no line of its own in", file));
        if (key != nullptr) warn_if_overridden(name, "default", environment);
        return 0;
    }
    const auto after =
        config::with_setting(before, file, name, as_seen_from(file, edit.is_for_project, *key, *edit.value));
    os::rewrite_file(file, after);
    print_result(fmt::format("{} is set in {}\n", name, file));
    warn_if_overridden(name, file + ':', environment);
    return 0;
}

}  // namespace cudac::cli
