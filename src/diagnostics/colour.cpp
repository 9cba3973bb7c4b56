#include "diagnostics/colour.hpp"

#include <fmt/format.h>

#include "diagnostics/headline.hpp"
#include "support/text.hpp"

namespace cudac::diagnostics {
namespace {

class Painter {
  public:
    explicit Painter(const Palette& palette) : palette_(palette) {}

    std::string paint(std::string_view line, std::string_view next) {
        if (is_numbered_excerpt(line)) return with_ranges(line, is_marker_line(line) ? line : next);
        if (is_caret_line(next) || is_caret_line(line)) return std::string(line);
        if (line.starts_with(suppression_remark)) return palette_.in_colour("note", "Remark").append(line.substr(6));
        const auto headline = is_backtrace_step(line) ? std::nullopt : read_headline(line);
        if (headline) return paint_headline(line, *headline);
        if (introduces_message(line) || trim(line).starts_with("from ")) return paint_introduction(line);
        return line.starts_with("  ") && is_front_ends_ ? with_quotes(line, "\"", "\"") : std::string(line);
    }

  private:
    static bool is_marker_line(std::string_view line) {
        const auto bar = line.find('|');
        return bar != std::string_view::npos && trim(line.substr(0, bar)).empty();
    }

    [[nodiscard]] std::string with_quotes(std::string_view text, std::string_view open, std::string_view close) const {
        std::string result;
        for (auto start = text.find(open); start != std::string_view::npos; start = text.find(open)) {
            const auto end = text.find(close, start + open.size());
            if (end == std::string_view::npos) break;
            // An apostrophe follows a letter.
            const bool opens = start == 0 || !is_word_character(text[start - 1]);
            start += open.size();
            result += text.substr(0, start);
            if (opens) result.append(palette_.in_colour("quote", text.substr(start, end - start))).append(close);
            text.remove_prefix(opens ? end + close.size() : start);
        }
        return result.append(text);
    }

    [[nodiscard]] std::string with_gcc_quotes(std::string_view text) const {
        return contains(text, "\u2018") ? with_quotes(text, "\u2018", "\u2019") : with_quotes(text, "'", "'");
    }

    std::string paint_headline(std::string_view line, const Diagnostic& headline) {
        const auto end_of_place = line.find(": ", headline.file.size());
        const auto end_of_verdict = line.find(':', end_of_place + 1);
        const auto place = line.substr(0, end_of_place);
        is_front_ends_ = place.ends_with(')');
        role_ = headline.severity == "remark" ? "note" : headline.severity;
        // ptxas, nvlink, nvcc and the linker use no colour.
        if (end_of_place == std::string_view::npos || end_of_verdict == std::string_view::npos ||
            (headline.line == 0 && !contains_any(place, {"cc1", "gcc", "g++", "cudac", "<command-line>"})))
            return std::string(line);
        const auto verdict = line.substr(end_of_place + 2, end_of_verdict - end_of_place - 2);
        if (!ends_with_any(trim(verdict.substr(0, verdict.find('#'))), {"error", "warning", "note", "remark"}))
            return std::string(line);
        auto rest = line.substr(end_of_verdict + 1);
        if (is_front_ends_) {
            const auto word = verdict.substr(0, verdict.find(" #"));
            return fmt::format("{}: {}{}:{}", palette_.in_colour("locus", place), palette_.in_colour(role_, word),
                               verdict.substr(word.size()), with_quotes(rest, "\"", "\""));
        }
        const auto flag = headline.code.starts_with('-') ? rest.rfind(headline.code) : std::string_view::npos;
        auto painted =
            fmt::format("{} {}{}", palette_.in_colour("locus", line.substr(0, end_of_place + 1)),
                        palette_.in_colour(role_, fmt::format("{}:", verdict)), with_gcc_quotes(rest.substr(0, flag)));
        if (flag == std::string_view::npos) return painted;
        return painted.append(palette_.in_colour(role_, headline.code))
            .append(rest.substr(flag + headline.code.size()));
    }

    [[nodiscard]] std::string paint_introduction(std::string_view line) const {
        if (starts_with_any(trim(line), {"In file included from ", "from "}) && ends_with_any(line, {",", ":"})) {
            const auto start = line.find("from ") + 5;
            return fmt::format("{}{}{}", line.substr(0, start),
                               palette_.in_colour("locus", line.substr(start, line.size() - start - 1)), line.back());
        }
        const auto end = line.starts_with("In ") ? 0 : line.find(": ") + 1;
        if (contains_any(line, {": in function ", ": Assembler messages"})) return std::string(line);
        return palette_.in_colour("locus", line.substr(0, end)) + with_gcc_quotes(line.substr(end));
    }

    /// The run of `~` with the caret has the message's colour, and the others take two colours in turn.
    [[nodiscard]] std::string with_ranges(std::string_view line, std::string_view markers) const {
        if (!is_marker_line(markers)) return std::string(line);
        std::string result;
        std::size_t done = 0;
        bool is_second = false;
        for (auto start = markers.find_first_of("~^"); start < line.size(); start = markers.find_first_of("~^", done)) {
            const auto end = std::min({markers.find_first_not_of("~^", start), markers.size(), line.size()});
            // A column is a byte only in ASCII.
            if (std::ranges::any_of(line.substr(0, end), [](char c) { return static_cast<unsigned char>(c) > 0x7F; }))
                break;
            const bool is_primary = contains(markers.substr(start, end - start), '^');
            const auto* other = is_second ? "range2" : "range1";
            if (!is_primary) is_second = !is_second;
            result.append(line.substr(done, start - done))
                .append(palette_.in_colour(is_primary ? role_ : other, line.substr(start, end - start)));
            done = end;
        }
        return result.append(line.substr(done));
    }

    const Palette& palette_;
    std::string role_ = "error";
    bool is_front_ends_ = false;
};

}  // namespace

Palette::Palette(std::string_view when, bool is_terminal, const os::Environment& environment) {
    const auto chosen = environment.find("GCC_COLORS");
    const bool suits =
        is_terminal && environment.get("TERM") != "dumb" && environment.get("NO_COLOR").empty() && chosen != "";
    if (when == "never" || (when == "auto" && !suits)) return;
    codes_ = {{"error", "01;31"}, {"warning", "01;35"}, {"note", "01;36"}, {"locus", "01"},
              {"quote", "01"},    {"range1", "32"},     {"range2", "34"}};
    for (const auto& entry : split(chosen.value_or(""), ":")) {
        const auto equals = entry.find('=');
        if (equals != std::string::npos && entry.find_first_not_of("0123456789;", equals + 1) == std::string::npos)
            codes_[entry.substr(0, equals)] = entry.substr(equals + 1);
    }
}

std::string Palette::in_colour(std::string_view role, std::string_view text) const {
    const auto code = codes_.find(role);
    return code == codes_.end() || text.empty() ? std::string(text)
                                                : fmt::format("\x1B[{}m{}\x1B[0m", code->second, text);
}

std::string Palette::paint(std::string_view messages) const {
    if (codes_.empty() || contains(messages, '\x1B')) return std::string(messages);
    Painter painter(*this);
    std::string painted;
    for (auto rest = messages; !rest.empty();) {
        const auto line = take_line(rest);
        painted += painter.paint(line, rest.substr(0, rest.find('\n')));
        if (!rest.empty() || messages.ends_with('\n')) painted += '\n';
    }
    return painted;
}

}  // namespace cudac::diagnostics
