#include "aws/profiles.hpp"

#include <fmt/format.h>

#include "config/encoding.hpp"
#include "os/files.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "support/error.hpp"
#include "support/shell.hpp"

namespace cudac::aws {
namespace {

/// Follows Python's configparser: a comment has a line of its own, and a line that is indented further than a key
/// continues its value.
class SectionReader {
  public:
    /// What is wrong with the line; empty if nothing is.
    std::string_view read(std::string_view raw) {
        const auto line = trim(raw);
        if (line.empty() || line[0] == '#' || line[0] == ';') return "";
        const auto indent = raw.find_first_not_of(white_space);
        if (!key_.empty() && indent > indent_) return continue_value(line);
        indent_ = indent;
        if (const auto end = line.rfind(']'); line[0] == '[' && end != std::string_view::npos && end > 1) {
            const auto [place, is_new] = sections.try_emplace(std::string(line.substr(1, end - 1)));
            section_ = &place->second;
            key_.clear();
            return is_new || place->first == "DEFAULT" ? "" : "this section has been given before";
        }
        const auto delimiter = line.find_first_of("=:");
        if (section_ == nullptr) return "a [SECTION] must come first";
        if (delimiter == std::string_view::npos || delimiter == 0) return "expected KEY = VALUE or [SECTION]";
        key_ = lower(trim(line.substr(0, delimiter)));
        return section_->emplace(key_, trim(line.substr(delimiter + 1))).second ? "" : "this key has been given before";
    }

    Sections sections;

  private:
    std::string_view continue_value(std::string_view line) {
        if (auto& value = section_->at(key_); !value.empty()) {
            value.append("\n").append(line);
            return "";
        }
        const auto equals = line.find('=');
        if (equals == std::string_view::npos) return "expected KEY = VALUE";
        (*section_)[fmt::format("{}.{}", key_, trim(line.substr(0, equals)))] = trim(line.substr(equals + 1));
        return "";
    }

    Section* section_ = nullptr;
    std::string key_;
    std::size_t indent_ = 0;
};

/// The name in a header such as [profile "build team"]; empty if the header has another form.
std::string name_in_header(const std::string& header, std::string_view kind) {
    try {
        const auto words = shell::split(header);
        return header.starts_with(kind) && words.size() == 2 ? words[1] : "";
    } catch (const UsageError&) {
        return "";
    }
}

/// Fills in $NAME and ${NAME}, where the variable is set.
std::string with_variables(std::string text, const os::Environment& environment) {
    for (auto at = text.find('$'); at != std::string::npos; at = text.find('$', at + 1)) {
        const bool has_braces = text[at + 1] == '{';
        auto end = at + (has_braces ? 2 : 1);
        const auto start = end;
        while (is_word_character(text[end])) ++end;
        const auto value = environment.find(text.substr(start, end - start));
        if (value && (!has_braces || text[end] == '}')) text.replace(at, end - at + (has_braces ? 1 : 0), *value);
    }
    return text;
}

}  // namespace

Sections read_sections(std::string_view bytes, const std::string& file) {
    std::string text;
    try {
        text = config::plain_text(bytes);
    } catch (const UsageError& error) {
        throw Failure(fmt::format("{}: {}", file, error.what()));
    }
    SectionReader reader;
    unsigned line_number = 0;
    for (std::string_view rest = text; !rest.empty();) {
        ++line_number;
        if (const auto fault = reader.read(take_line(rest)); !fault.empty())
            throw Failure(fmt::format("{}:{}: {}", file, line_number, fault));
    }
    if (const auto common = reader.sections.extract("DEFAULT")) {
        for (auto& [name, section] : reader.sections) section.insert(common.mapped().begin(), common.mapped().end());
    }
    return std::move(reader.sections);
}

Sections read_sections_of_file(const std::string& file, const os::Environment& environment) {
    constexpr std::size_t largest_file = 1U << 20U;
    const auto real = path::with_home(with_variables(file, environment), environment.home());
    if (!os::is_file(real)) return {};
    if (os::status(real).stamp.size > largest_file)
        throw Failure(fmt::format("{} is larger than the limit of {} bytes", real, largest_file));
    return read_sections(os::read_file(real), real);
}

std::string value_in(const Section& section, const std::string& key) {
    const auto found = section.find(key);
    return found == section.end() ? "" : found->second;
}

Profiles::Profiles(os::Environment variables) : environment(std::move(variables)) {
    const auto read = [&](const std::string& variable, const std::string& usual) {
        return read_sections_of_file(environment.find(variable).value_or(usual), environment);
    };
    in_credentials = read("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
    for (const auto& [header, section] : read("AWS_CONFIG_FILE", "~/.aws/config")) {
        if (header == "default") in_config[header] = section;
        if (const auto found = name_in_header(header, "profile"); !found.empty()) in_config[found] = section;
        if (const auto found = name_in_header(header, "services"); !found.empty()) services[found] = section;
    }
    name = environment.get(environment.get("AWS_DEFAULT_PROFILE").empty() ? "AWS_PROFILE" : "AWS_DEFAULT_PROFILE");
    if (!name.empty() && !in_config.contains(name) && !in_credentials.contains(name))
        throw Failure(fmt::format("there is no AWS profile {}", quoted_text(name)));
    if (name.empty()) name = "default";
}

Section Profiles::profile(const std::string& wanted) const {
    Section merged;
    for (const auto* file : {&in_credentials, &in_config}) {
        if (const auto found = file->find(wanted); found != file->end())
            merged.insert(found->second.begin(), found->second.end());
    }
    return merged;
}

std::string Profiles::setting(Names variables, const std::string& key) const {
    for (const auto variable : variables) {
        if (auto value = environment.get(std::string(variable)); !value.empty()) return value;
    }
    return value_in(profile(name), key);
}

}  // namespace cudac::aws
