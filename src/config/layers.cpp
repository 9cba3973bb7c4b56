#include "config/layers.hpp"

#include "config/flag_string.hpp"
#include "config/keys.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "support/error.hpp"

namespace cudac::config {
namespace {

Layer from_flag_strings(const Words& strings, const std::string& source, Words& warnings) {
    Layer layer;
    Variables values;
    for (const auto& text : strings) {
        try {
            const auto read = read_flag_string(text);
            for (const auto& [written, value] : read.assignments) {
                auto key = lower(written);
                if (key.starts_with("global.")) key.erase(0, key.find('.') + 1);
                values[key] = value;
                layer.keys_and_sources[key] = source;
            }
            for (const auto& item : read.without_value) {
                warnings.push_back(fmt::format("{}: {} has no '=' and is ignored; quote a value that holds commas",
                                               source, quoted_text(item)));
            }
        } catch (const UsageError& error) {
            throw UsageError(fmt::format("{}: {}", source, error.what()));
        }
    }
    layer.find = [values, source](const std::string& key) -> std::optional<RawValue> {
        const auto found = values.find(key);
        if (found == values.end()) return std::nullopt;
        return RawValue{found->second, source};
    };
    return layer;
}

Layer from_variables(const os::Environment& environment) {
    Layer layer;
    layer.find = [&environment](const std::string& key) -> std::optional<RawValue> {
        const auto name = variable_for(key);
        const auto value = environment.get(name);
        if (value.empty()) return std::nullopt;
        return RawValue{value, name};
    };
    return layer;
}

Layer from_files(const Words& files, const Sources& sources, Words& warnings) {
    Ini ini;
    for (const auto& file : files) {
        const auto type = os::status(file).type;
        if (type == os::FileType::missing || type == os::FileType::directory) continue;
        try {
            ini.read(os::read_file(file, largest_text), file, warnings);
        } catch (const Failure& error) {
            throw UsageError(error.what());
        }
    }
    Variables variables{{"pid", std::to_string(sources.process_id)}};
    for (const auto* name : {"USER", "LSCRATCH", "TMPDIR", "TEMP", "TMP"})
        variables[lower(name)] = sources.environment.get(name);
    Layer layer;
    layer.keys_and_sources = ini.keys_and_sources();
    layer.find = [ini = std::move(ini), variables](const std::string& key) { return ini.find(key, variables); };
    return layer;
}

/// A relative path in a cudac.ini starts from the file's directory.
Layer from_file(const std::string& file, const Sources& sources, Words& warnings) {
    auto layer = from_files({file}, sources, warnings);
    layer.directory = path::parent(file);
    return layer;
}

bool allows_project_file(const std::vector<Layer>& layers) {
    for (const auto& layer : layers) {
        const auto found = layer.find("project_settings");
        if (!found) continue;
        try {
            return std::get<bool>(read_value(Type::boolean, found->text, ""));
        } catch (const UsageError&) {
            // The error is reported with those of all other settings.
            return false;
        }
    }
    return true;
}

Words theanorc_files(const os::Environment& environment) {
    auto files = environment.find("THEANORC") ? environment.list("THEANORC") : Words{"~/.theanorc.txt", "~/.theanorc"};
    for (auto& file : files) file = path::with_home(file, environment.home());
    return files;
}

}  // namespace

std::string nearest_project_file(std::string directory, Words& warnings) {
    while (true) {
        auto file = path::join(directory, "cudac.ini");
        if (os::is_file(file)) {
            if (os::has_trusted_owner(file)) return file;
            warnings.push_back(file + " is ignored: it belongs to another user");
        }
        if (directory == path::parent(directory)) return "";
        directory = path::parent(directory);
    }
}

std::string users_file(const os::Environment& environment) {
    const auto config_home = environment.get("XDG_CONFIG_HOME");
    return path::join(config_home.empty() ? environment.home() + "/.config" : config_home, "cudac/cudac.ini");
}

std::string variable_for(std::string_view key) {
    std::string name = "CUDAC_";
    for (const char c : key) name += c == '.' ? '_' : static_cast<char>(std::toupper(c));
    return name;
}

std::vector<Layer> read_layers(const Sources& sources, Words& warnings) {
    const auto& environment = sources.environment;
    std::vector<Layer> layers;
    const auto add_theano_layer = [&](const auto& read) {
        try {
            layers.push_back(read());
        } catch (const UsageError&) {
            if (!sources.ignore_theano) throw;
        }
    };
    layers.push_back(from_flag_strings(sources.set, "--set", warnings));
    layers.push_back(from_variables(environment));
    add_theano_layer([&] { return from_flag_strings({environment.get("THEANO_FLAGS")}, "THEANO_FLAGS", warnings); });

    const auto project_place = layers.size();
    layers.push_back(from_file(users_file(environment), sources, warnings));
    add_theano_layer([&] { return from_files(theanorc_files(environment), sources, warnings); });
    // The checkout's file is not even read unless the user's own settings allow it.
    if (!allows_project_file(layers)) return layers;
    auto project = from_file(nearest_project_file(sources.working_directory, warnings), sources, warnings);
    project.is_projects = true;
    layers.insert(layers.begin() + static_cast<std::ptrdiff_t>(project_place), std::move(project));
    return layers;
}

}  // namespace cudac::config
