#include "diagnostics/message_parts.hpp"

namespace cudac::diagnostics {
namespace {

/// `instantiation of "f(T) [with T=int]" at line 5 of k.cu`. With no file, it is that of the message.
std::optional<Frame> read_front_end_frame(std::string_view line, const std::string& own_file) {
    constexpr std::string_view mark = " at line ";
    const auto at = line.rfind(mark);
    if (at == std::string_view::npos || !line.starts_with("    ")) return std::nullopt;
    const auto place = line.substr(at + mark.size());
    const auto of = place.find(" of ");
    const auto open = line.find('"');
    const auto close = line.rfind('"', at);
    return Frame{of == std::string_view::npos ? own_file : std::string(place.substr(of + 4)),
                 static_cast<unsigned>(leading_number(place)),
                 open < at && close > open ? std::string(line.substr(open + 1, close - open - 1)) : ""};
}

/// `k.cu:5:12:   required from here`.
std::optional<Frame> read_gcc_frame(std::string_view line) {
    const auto at = line.find(":   ");
    if (!is_backtrace_step(line) || line.starts_with(' ')) return std::nullopt;
    const auto place = read_headline(std::string(line.substr(0, at)) + ": note: ");
    return place && place->line > 0 ? std::optional(Frame{place->file, place->line}) : std::nullopt;
}

void read_line_after_headline(MessageParts& parts, const std::string& line, const std::string& own_file) {
    const auto text = trim(line);
    if (auto note = is_backtrace_step(line) ? std::nullopt : read_headline(line)) {
        note->text = line;
        if (note->message.ends_with("requested here") || note->message.ends_with("required here"))
            parts.frames.push_back({note->file, note->line});
        else
            parts.notes.push_back(std::move(*note));
    } else if (const auto frame = read_front_end_frame(line, own_file)) {
        parts.frames.push_back(*frame);
    } else if (is_numbered_excerpt(line)) {
        if (parts.notes.empty()) parts.numbered_excerpt.push_back(line);
    } else if (text.empty() || starts_with_any(text, {"detected during", "[ "}) || introduces_message(line)) {
        return;
    } else if (line.starts_with(' ') && parts.notes.empty() && !parts.quotation) {
        parts.details.emplace_back(text);
    } else {
        parts.rest.push_back(line);
    }
}

}  // namespace

MessageParts take_apart(const Diagnostic& diagnostic) {
    const auto lines = split(without_colour(diagnostic.text), "\r\n");
    MessageParts parts;
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const auto& line = lines[index];
        if (!parts.headline.empty() && index + 1 < lines.size() && is_caret_line(lines[index + 1])) {
            const auto& caret = lines[++index];
            if (parts.notes.empty() && !parts.quotation) parts.quotation = {line, caret.find('^')};
        } else if (!parts.headline.empty()) {
            read_line_after_headline(parts, line, diagnostic.file);
        } else if (contains(line, diagnostic.message) && !is_backtrace_step(line) && read_headline(line)) {
            parts.headline = line;
        } else {
            if (const auto frame = read_gcc_frame(line)) parts.frames.push_back(*frame);
            parts.introduction.push_back(line);
        }
    }
    return parts;
}

}  // namespace cudac::diagnostics
