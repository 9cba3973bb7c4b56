#include "config/ini.hpp"

#include <set>

#include "config/encoding.hpp"
#include "config/flag_string.hpp"
#include "support/error.hpp"

namespace cudac::config {
namespace {

constexpr std::string_view default_prefix = "default.";

/// Where the delimiter stands, if the line starts with a key.
std::optional<std::size_t> end_of_key(std::string_view line) {
    const auto delimiter = line.find_first_of("=:");
    const auto key = trim(line.substr(0, delimiter));
    const auto fits = [](char c) { return is_word_character(c) || contains(".- ", c); };
    if (delimiter == std::string_view::npos || key.empty() || key[0] == '-' ||
        !std::all_of(key.begin(), key.end(), fits)) {
        return std::nullopt;
    }
    return delimiter;
}

class FileReader {
  public:
    FileReader(const std::string& file, Words& warnings) : file_(file), warnings_(warnings) {}

    void read_line(std::string_view raw) {
        ++line_number_;
        const auto line = trim(without_comment(raw));
        if (line.empty()) return;
        const auto indent = raw.find_first_not_of(white_space);
        const bool indented = last_ != nullptr && indent > last_indent_;
        const auto delimiter = end_of_key(line);
        if (line[0] == '[') {
            start_section(line);
        } else if (indented && (!delimiter || continues_flags(line))) {
            last_->text += fmt::format("\n{}", line);
            last_->last_line = line_number_ - 1;
        } else if (delimiter) {
            if (indented) warnings_.push_back(place() + ": this line is indented, but is read as a setting of its own");
            assign(lower(trim(line.substr(0, *delimiter))), trim(line.substr(*delimiter + 1)));
            last_indent_ = indent;
        } else {
            throw UsageError(
                fmt::format("{}: expected KEY = VALUE or [SECTION], and found {}", place(), quoted_text(line)));
        }
    }

    std::map<std::string, RawValue> values;
    Words sections{""};

  private:
    [[nodiscard]] std::string place() const { return fmt::format("{}:{}", file_, line_number_); }

    /// The value of a -gencode on the line before looks like a setting.
    [[nodiscard]] bool continues_flags(std::string_view line) const {
        return line.starts_with("arch=") && contains(last_->text, '-');
    }

    void start_section(std::string_view line) {
        const auto name = lower(trim(between(line, "[", "]")));
        if (!line.ends_with(']') || name.empty()) {
            throw UsageError(
                fmt::format("{}: expected [SECTION] alone on its line, and found {}", place(), quoted_text(line)));
        }
        sections.push_back(name == "global" ? "" : name + '.');
        last_ = nullptr;
    }

    void assign(const std::string& name, std::string_view value) {
        const auto& section = sections.back();
        const auto key = name.starts_with(section) ? name : section + name;
        last_ = &values[key];
        if (!last_->source.empty())
            warnings_.push_back(
                fmt::format("{}: {} is set again after {}; the last wins", place(), key, last_->source));
        *last_ = {std::string(value), place(), line_number_ - 1, line_number_ - 1};
    }

    const std::string& file_;
    Words& warnings_;
    unsigned line_number_ = 0;
    RawValue* last_ = nullptr;
    std::size_t last_indent_ = 0;
};

class Interpolation {
  public:
    Interpolation(const std::map<std::string, RawValue>& values, std::string section, const Variables& variables)
        : values_(values), section_(std::move(section)), variables_(variables) {}

    /// False at a stray %, an unknown name or a cycle: Theano then takes the value as it stands.
    bool expand(std::string_view text, int depth) {
        constexpr int deepest = 10;
        if (depth > deepest) return false;
        for (auto percent = text.find('%'); percent != std::string_view::npos; percent = text.find('%')) {
            add(text.substr(0, percent));
            text.remove_prefix(percent);
            if (text.starts_with("%%")) {
                add("%");
                text.remove_prefix(2);
                continue;
            }
            const auto name = text.starts_with("%(") ? between(text, "%(", ")s") : "";
            const auto* value = look_up(lower(name));
            if (name.empty() || value == nullptr || !expand(unquoted(*value), depth + 1)) return false;
            text.remove_prefix(name.size() + 4);
        }
        add(text);
        return true;
    }

    std::string result;

  private:
    void add(std::string_view text) {
        // Each piece costs at least 1, so that nested %(name)s references which expand to nothing also reach the limit.
        work_ += text.size() + 1;
        if (work_ > largest_text)
            throw UsageError(fmt::format("its %(name)s references grow past the limit of {} bytes", largest_text));
        result += text;
    }

    [[nodiscard]] const std::string* look_up(const std::string& name) const {
        for (const auto& key : {section_ + name, fmt::format("{}{}", default_prefix, name)}) {
            if (const auto found = values_.find(key); found != values_.end()) return &found->second.text;
        }
        const auto found = variables_.find(name);
        return found == variables_.end() ? nullptr : &found->second;
    }

    const std::map<std::string, RawValue>& values_;
    std::string section_;
    const Variables& variables_;
    std::size_t work_ = 0;
};

}  // namespace

std::string_view without_comment(std::string_view line) {
    char quote = 0;
    for (std::size_t i = 0; i < line.size(); ++i) {
        const char c = line[i];
        if (c == quote) {
            quote = 0;
        } else if (quote == 0 && (c == '"' || c == '\'') && contains(line.substr(i + 1), c)) {
            quote = c;
        } else if (quote == 0 && (c == '#' || c == ';') && (i == 0 || contains(white_space, line[i - 1]))) {
            return line.substr(0, i);
        }
    }
    return line;
}

std::optional<RawValue> Ini::as_written(const std::string& key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? std::nullopt : std::optional(found->second);
}

std::string_view unquoted(std::string_view value) {
    for (const auto& [opening, closing] :
         {std::pair<char, std::string_view>{'"', "\""}, {'\'', "'"}, {'\'', "\u2019"}}) {
        if (value.size() > 1 && value[0] == opening && value.ends_with(closing) &&
            value.find(closing, 1) == value.size() - closing.size()) {
            return value.substr(1, value.size() - 1 - closing.size());
        }
    }
    return value;
}

void Ini::read(std::string_view bytes, const std::string& file, Words& warnings) {
    std::string text;
    try {
        text = plain_text(bytes);
    } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: {}", file, error.what()));
    }
    FileReader reader(file, warnings);
    for (std::string_view rest = text; !rest.empty();) reader.read_line(take_line(rest));
    for (auto& [key, value] : reader.values) values_[key] = std::move(value);
    append(sections_, reader.sections);
}

std::optional<RawValue> Ini::find(const std::string& key, const Variables& variables) const {
    const auto section = key.substr(0, key.rfind('.') + 1);
    auto found = values_.find(key);
    if (found == values_.end() && has(sections_, section))
        found = values_.find(fmt::format("{}{}", default_prefix, key.substr(section.size())));
    if (found == values_.end()) return std::nullopt;
    const auto& text = found->second.text;
    const auto& source = found->second.source;
    const auto raw = unquoted(trim(text));
    try {
        Interpolation interpolation(values_, section, variables);
        return RawValue{interpolation.expand(raw, 0) ? interpolation.result : std::string(raw), source};
    } catch (const UsageError& error) {
        throw UsageError(fmt::format("{}: {}: {}", source, key, error.what()));
    }
}

std::map<std::string, std::string> Ini::keys_and_sources() const {
    std::set<std::string> referred_to;
    for (const auto& [key, value] : values_) {
        for (const auto& piece : split(value.text, "%")) referred_to.insert(lower(between(piece, "(", ")s")));
    }
    std::map<std::string, std::string> keys;
    for (const auto& [key, value] : values_) {
        if (!key.starts_with(default_prefix) && !referred_to.contains(key.substr(key.rfind('.') + 1)))
            keys[key] = value.source;
    }
    return keys;
}

}  // namespace cudac::config
