#include "diagnostics/headline.hpp"

#include <array>

#include "os/path.hpp"
#include "support/text.hpp"

namespace cudac::diagnostics {
namespace {

constexpr auto severities = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"catastrophic error", "error"},
    {"internal compiler error", "error"},
    {"internal error", "error"},
    {"fatal error", "error"},
    {"sorry, unimplemented", "error"},
    {"error", "error"},
    {"Error", "error"},
    {"fatal", "error"},
    {"Fatal error", "error"},
    {"warning", "warning"},
    {"Warning", "warning"},
    {"note", "note"},
    {"remark", "remark"},
});

/// "warning #177-D: text", "error C2065: text" or "fatal   : text".
std::optional<Diagnostic> read_verdict(std::string_view text) {
    for (const auto& [spelling, severity] : severities) {
        if (!text.starts_with(spelling) || !starts_with_any(text.substr(spelling.size()), {":", " "})) continue;
        const auto colon = text.find(':');
        if (colon == std::string_view::npos) return std::nullopt;
        auto code = trim(text.substr(spelling.size(), colon - spelling.size()));
        if (contains(code, ' ') || (!code.empty() && !has_any_of(code, "0123456789"))) return std::nullopt;
        if (code.starts_with('#')) code = code.substr(1, code.find('-') - 1);
        auto message = trim(text.substr(colon + 1));
        if (const auto flag = message.rfind(" [-");
            code.empty() && flag != std::string_view::npos && message.ends_with(']')) {
            code = message.substr(flag + 2, message.size() - flag - 3);
            message = message.substr(0, flag);
        }
        return Diagnostic{
            .severity = std::string(severity), .code = std::string(code), .message = std::string(message)};
    }
    return std::nullopt;
}

unsigned as_position(std::string_view digits) { return static_cast<unsigned>(leading_number(digits)); }

/// "file(line)", "file(line,column)", "file:line" or "file:line:column". Anything else is a tool's name.
void read_place(std::string_view place, Diagnostic& diagnostic) {
    place = trim(place);
    if (const auto open = place.rfind('(');
        place.ends_with(')') && open != std::string_view::npos && is_digit(place[open + 1])) {
        diagnostic.file = place.substr(0, open);
        diagnostic.line = as_position(place.substr(open + 1));
        diagnostic.column = as_position(between(place.substr(open), ",", ")"));
        return;
    }
    for (int numbers = 0; numbers < 2; ++numbers) {
        const auto colon = place.rfind(':');
        if (colon == std::string_view::npos || !to_number(place.substr(colon + 1))) return;
        diagnostic.column = diagnostic.line;
        diagnostic.line = as_position(place.substr(colon + 1));
        place = place.substr(0, colon);
        diagnostic.file = place;
    }
}

/// "ptxas error   : text" and "ptxas FILE, line 12; error   : text". The file is a temporary one.
std::optional<Diagnostic> read_toolkit_headline(std::string_view line) {
    if (!starts_with_any(line, {"ptxas ", "nvlink ", "nvcc ", "fatbinary ", "Command-line "})) return std::nullopt;
    if (auto plain = read_verdict(line.substr(line.find(' ') + 1))) return plain;
    const auto after_place = line.find("; ");
    return after_place == std::string_view::npos ? std::nullopt : read_verdict(line.substr(after_place + 2));
}

/// GNU ld gives most of its messages no severity.
std::optional<Diagnostic> read_linker_headline(std::string_view line) {
    const auto colon = line.find(": ");
    if (colon == std::string_view::npos) return std::nullopt;
    const auto tool = path::name(line.substr(0, colon));
    const bool is_linker = tool == "ld" || tool.starts_with("ld.") || tool.ends_with("-ld");
    const auto problem = std::min(line.find(": undefined reference to"), line.find(": multiple definition of"));
    if (!is_linker && problem == std::string_view::npos) return std::nullopt;
    const auto start = is_linker ? colon + 2 : 0;
    Diagnostic diagnostic{.severity = contains(line, "skipping incompatible") ? "warning" : "error",
                          .message = std::string(line.substr(problem == std::string_view::npos ? start : problem + 2))};
    if (contains(line, ": NOTE: ")) diagnostic.severity = "note";
    if (problem != std::string_view::npos && problem > start)
        read_place(line.substr(start, problem - start), diagnostic);
    return diagnostic;
}

}  // namespace

std::optional<Diagnostic> read_headline(std::string_view line) {
    constexpr std::size_t longest_place = 4200;
    if (line.empty() || line[0] == ' ' || line[0] == '\t') return std::nullopt;
    if (auto found = read_toolkit_headline(line)) return found;
    if (auto found = read_verdict(line)) return found;
    for (auto colon = line.find(": "); colon < longest_place; colon = line.find(": ", colon + 1)) {
        if (auto found = read_verdict(line.substr(colon + 2))) {
            read_place(line.substr(0, colon), *found);
            return found;
        }
    }
    return read_linker_headline(line);
}

bool is_backtrace_step(std::string_view line) {
    const auto end_of_place = line.find(": ");
    return end_of_place != std::string_view::npos && line.substr(end_of_place).starts_with(":   ");
}

bool introduces_message(std::string_view line) {
    return line.starts_with("In ") || is_backtrace_step(line) || line.ends_with(": Assembler messages:") ||
           (line.ends_with(':') &&
            contains_any(line, {": In ", ": in function ", ": At global scope", ": At top level"}));
}

bool is_caret_line(std::string_view line) {
    return contains(line, '^') && line.find_first_not_of(" \t~^\r") == std::string_view::npos;
}

bool is_numbered_excerpt(std::string_view line) {
    const auto bar = line.find_first_not_of(" >+0123456789");
    return bar != std::string_view::npos && bar > 4 && line[bar] == '|' && line[bar - 1] == ' ';
}

std::string without_colour(std::string_view text) {
    std::string plain;
    for (auto escape = text.find("\x1B["); escape != std::string_view::npos; escape = text.find("\x1B[")) {
        plain += text.substr(0, escape);
        text.remove_prefix(std::min(text.find_first_not_of("0123456789;", escape + 2), text.size() - 1) + 1);
    }
    return plain.append(text);
}

}  // namespace cudac::diagnostics
