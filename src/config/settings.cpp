#include "config/settings.hpp"

#include "os/files.hpp"
#include "os/host.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"
#include "support/error.hpp"

namespace cudac::config {
namespace {

constexpr const char* old_name_of_flags = "cuda.nvccflags";
constexpr const char* default_source = "default";

bool depends_on_the_machine(const Key& key) { return is_one_of(key.name, {"jobs", "resume.max_memory"}); }

std::uint64_t default_on_this_machine(const Key& key) {
    if (key.name == "jobs") return os::usable_cores();
    return os::host().can_trace ? (os::memory().total_kb / 1024 / 4) << 20U : 0;
}

/// A directory's own name may hold the separator. `whole` is the path that the list would be as one name.
Words directories_in(const std::string& list, const std::string& whole) {
    return os::is_directory(whole) ? Words{list} : split(list, os::host().list_separator);
}

std::string place_directories(const std::string& list, const Layer& layer, const std::string& home) {
    const auto place = [&](const std::string& each) {
        return path::join(layer.directory, path::with_home(each, home));
    };
    auto directories = directories_in(list, place(list));
    for (auto& directory : directories) directory = place(directory);
    return join(directories, os::host().list_separator);
}

std::optional<RawValue> find_written(const std::vector<Layer>& layers, const Key& key, bool with_project,
                                     const std::string& home) {
    for (const auto& layer : layers) {
        if (layer.is_projects && !with_project) continue;
        auto found = layer.find(std::string(key.name));
        if (!found && key.type == Type::flags) found = layer.find(old_name_of_flags);
        if (!found) continue;
        if (!is_path(key, found->text)) return found;
        if (key.name == "cache.base_dir")
            found->text = place_directories(found->text, layer, home);
        else if (!found->text.starts_with('~'))
            found->text = path::join(layer.directory, found->text);
        return found;
    }
    return std::nullopt;
}

/// The versions of Python and its packages are no part of what cudac builds, so those fields read "any".
std::string compile_directory_name(const Setting& format, const std::string& device) {
    auto name = std::get<std::string>(format.value);
    if (contains(name, "%(")) {
        const Variables fields{{"platform", std::string(os::host().name)},
                               {"short_platform", std::string(os::host().name)},
                               {"processor", os::processor()},
                               {"python_bitwidth", "64"},
                               {"python_int_bitwidth", "64"},
                               {"hostname", os::host_name()},
                               {"python_version", "any"},
                               {"theano_version", "any"},
                               {"numpy_version", "any"},
                               {"gxx_version", "any"},
                               {"device", device}};
        Words names;
        for (const auto& [field, value] : fields) {
            name = replace_all(name, fmt::format("%({})s", field), value);
            names.push_back(field);
        }
        if (contains(name, "%(")) {
            throw UsageError(fmt::format("{}: compiledir_format: {} is not a field; the fields are {}", format.source,
                                         quoted_text(between(name, "%(", ")")), join(names, ", ")));
        }
    }
    std::string safe;
    bool in_run = false;
    for (const char c : name) {
        const bool awkward = contains("(), \t", c);
        if (!awkward || !in_run) safe += awkward ? '_' : c;
        in_run = awkward;
    }
    return safe;
}

}  // namespace

Settings::Settings(const Sources& sources) {
    const auto layers = read_layers(sources, warnings_);
    const auto home = sources.environment.home();
    for (const auto& key : key_table()) {
        auto raw = sources.ignore_theano && key.origin == Origin::theano
                       ? std::nullopt
                       : find_written(layers, key, !is_personal(key.name), home);
        const bool needs_a_place = is_one_of(key.name, {"cache.dir", "base_compiledir", "compiledir"});
        if (!raw && depends_on_the_machine(key)) {
            settings_.push_back({{}, default_source});
            continue;
        }
        if (!raw || (needs_a_place && raw->text.empty())) raw = default_of(key, sources);
        try {
            auto value = read_value(key.type, raw->text, home);
            if (needs_a_place) value = path::normal(std::get<std::string>(value));
            std::visit([&]<typename T>(T Values::*field) { this->*field = std::get<T>(value); }, key.field);
            settings_.push_back({std::move(value), raw->source});
        } catch (const UsageError& error) {
            throw UsageError(fmt::format("{}: {}: {}", raw->source, key.name, error.what()));
        }
    }
    users_cache_remote_ = find_written(layers, *find_key("cache.remote"), false, home).value_or(RawValue()).text;
    for (const auto& layer : layers) {
        for (const auto& [name, source] : layer.keys_and_sources) {
            if (layer.is_projects && is_personal(name))
                warnings_.push_back(fmt::format("{}: {} is ignored in a checkout's cudac.ini", source, name));
            constexpr std::size_t most_warnings = 50;
            if (find_key(name) != nullptr || is_run_time_key(name) || name == old_name_of_flags) continue;
            if (warnings_.size() < most_warnings)
                warnings_.push_back(fmt::format("{}: {}", source, describe_unknown_key(name)));
        }
    }
}

RawValue Settings::default_of(const Key& key, const Sources& sources) const {
    const auto& environment = sources.environment;
    std::string value;
    if (key.default_text != nullptr) {
        value = key.default_text;
    } else if (key.name == "cache.dir") {
        const auto cache_home = environment.get("XDG_CACHE_HOME");
        value = path::join(cache_home.empty() ? "~/.cache" : cache_home, "cudac");
    } else if (key.name == "compiledir") {
        value = path::join(base_compiledir, compile_directory_name(at("compiledir_format"), device));
    } else if (key.name == "compile.timeout") {
        constexpr std::uint64_t waits = 24;
        constexpr std::uint64_t longest = 1'000'000'000;
        value = std::to_string(std::min(compile_wait * waits, longest));
    } else if (const auto root = environment.get("CUDA_ROOT"); key.name == "cuda.root" && !root.empty()) {
        return {root, "CUDA_ROOT"};
    }
    return {value, default_source};
}

Setting Settings::at(std::string_view key) const {
    const auto* found = find_key(key);
    if (found == nullptr) throw UsageError(describe_unknown_key(key));
    auto setting = settings_.at(found - key_table().data());
    if (depends_on_the_machine(*found) && setting.source == default_source)
        setting.value = default_on_this_machine(*found);
    return setting;
}

unsigned Settings::job_limit() const { return static_cast<unsigned>(std::get<std::uint64_t>(at("jobs").value)); }

std::uint64_t Settings::resume_memory_limit() const { return std::get<std::uint64_t>(at("resume.max_memory").value); }

Words Settings::base_directories(const std::string& source) const {
    if (cache_base_dir != "auto")
        return cache_base_dir.empty() ? Words() : directories_in(cache_base_dir, cache_base_dir);
    const auto root = os::repository_of(path::parent(path::normal(path::join(os::working_directory(), source))));
    return root ? Words{*root} : Words();
}

const std::string& Settings::source_of(const Field& field) const {
    const auto keys = key_table();
    const auto found = std::find_if(keys.begin(), keys.end(), [&](const Key& key) { return key.field == field; });
    return settings_.at(found - keys.begin()).source;
}

std::string describe_unknown_key(std::string_view name) {
    Words names;
    for (const auto& key : key_table()) names.emplace_back(key.name);
    auto meant = closest(name, names);
    for (const auto& known : names) {
        if (meant.empty() && known.ends_with(fmt::format(".{}", name.substr(name.rfind('.') + 1)))) meant = known;
    }
    if (meant.empty() && name == "code") return "unknown setting 'code'; put quotes around a value that holds commas";
    return fmt::format("unknown setting {}{}", quoted_text(name),
                       meant.empty() ? "" : fmt::format("; did you mean {}?", meant));
}

}  // namespace cudac::config
