#include "config/ini_editor.hpp"

#include <fmt/format.h>

#include "config/encoding.hpp"
#include "config/ini.hpp"
#include "support/error.hpp"

namespace cudac::config {
namespace {

/// The reader alone says what the lines mean, so each change is tried on it.
class IniEditor {
  public:
    IniEditor(std::string_view bytes, const std::string& file, const std::string& key) : file_(file), key_(key) {
        parsed(bytes);
        const bool has_lines = !contains(bytes, '\0') && !contains(replace_all(bytes, "\r\n", ""), '\r');
        const auto text = has_lines ? std::string(bytes) : plain_text(bytes);
        mark_ = text.starts_with("\uFEFF") ? "\uFEFF" : "";
        line_end_ = contains(text, "\r\n") ? "\r\n" : "\n";
        for (auto rest = std::string_view(text).substr(mark_.size()); !rest.empty();)
            lines_.push_back(replace_all(take_line(rest), "\r", ""));
    }

    void set(const std::string& value) {
        const auto found = written();
        const auto at = found ? found->first_line : add_key();
        remove_continuation(at);
        const auto old = lines_[at];
        const auto start = old.substr(0, std::min(old.find_first_not_of(' ', old.find_first_of("=:") + 1), old.size()));
        const auto comment = comment_of(old);
        // The trial knows no variable, so it would take %(USER)s for plain text.
        const auto escaped = replace_all(value, "%", "%%");
        for (const auto& spelling : {contains(value, "%(") ? escaped : value, escaped}) {
            for (const auto* quote : {"", "\"", "'"}) {
                lines_[at] = fmt::format("{0}{1}{2}{3}{2}{4}", start, start.ends_with(" =") ? " " : "", quote, spelling,
                                         comment);
                if (!contains(value, '\n') && parsed(text()).find(key_, {}).value_or(RawValue()).text == value) return;
            }
        }
        throw UsageError(fmt::format("{} cannot hold this value of {}, for its quotes or line feeds", file_, key_));
    }

    void unset() {
        while (const auto found = written()) {
            remove_continuation(found->first_line);
            remove_line(found->first_line);
        }
    }

    [[nodiscard]] std::string text() const { return lines_.empty() ? "" : mark_ + join(lines_, line_end_) + line_end_; }

  private:
    Ini parsed(std::string_view bytes) const {  // NOLINT(modernize-use-nodiscard)
        Ini ini;
        Words warnings;
        ini.read(bytes, file_, warnings);
        return ini;
    }

    [[nodiscard]] std::optional<RawValue> written() const { return parsed(text()).as_written(key_); }

    /// With the space before it.
    static std::string comment_of(const std::string& line) {
        const auto code = without_comment(line);
        return code.size() == line.size() ? "" : line.substr(code.find_last_not_of(white_space) + 1);
    }

    void remove_line(std::size_t at) {
        if (const auto comment = comment_of(lines_[at]); !comment.empty())
            lines_[at] = trim(comment);
        else
            lines_.erase(lines_.begin() + static_cast<std::ptrdiff_t>(at));
    }

    /// Removes the lines below that add to its value.
    void remove_continuation(std::size_t at) {
        while (const auto found = written()) {
            if (found->last_line == at) return;
            remove_line(found->last_line);
        }
    }

    /// Returns its line, which has no value yet.
    std::size_t add_key() {
        const auto dot = key_.rfind('.');
        const auto section = dot == std::string::npos ? "global" : key_.substr(0, dot);
        const auto is_header = [](const std::string& line) { return trim(line).starts_with('['); };
        auto place = std::ranges::find_if(lines_, [&](const auto& line) {
            return is_header(line) && lower(trim(between(line, "[", "]"))) == section;
        });
        if (place == lines_.end() && (dot != std::string::npos || std::ranges::any_of(lines_, is_header))) {
            if (!lines_.empty() && !trim(lines_.back()).empty()) lines_.emplace_back();
            place = lines_.insert(lines_.end(), fmt::format("[{}]", section));
        }
        // After the section's last setting: an indented line below the new one would continue its value.
        auto end = place == lines_.end() ? place : std::find_if(place + 1, lines_.end(), is_header);
        while (place != lines_.end() && trim(without_comment(*(end - 1))).empty()) --end;
        const auto added = lines_.insert(end, key_.substr(dot + 1) + " =");
        return static_cast<std::size_t>(added - lines_.begin());
    }

    const std::string& file_;
    const std::string& key_;
    std::string mark_;
    std::string line_end_;
    Words lines_;
};

}  // namespace

std::string with_setting(std::string_view bytes, const std::string& file, const std::string& key,
                         const std::string& value) {
    IniEditor editor(bytes, file, key);
    editor.set(value);
    return editor.text();
}

std::string without_setting(std::string_view bytes, const std::string& file, const std::string& key) {
    IniEditor editor(bytes, file, key);
    editor.unset();
    return editor.text();
}

}  // namespace cudac::config
