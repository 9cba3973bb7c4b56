#include "diagnostics/names.hpp"
#include "report/views.hpp"

namespace cudac::report {
namespace {

/// The bytes of the character at the start; 0 if it is not UTF-8.
std::size_t character_size(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) return 1;
    if (lead < 0xC2 || lead > 0xF4) return 0;
    const std::size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    const auto rest = text.substr(1, size - 1);
    const bool is_whole = rest.size() == size - 1 && std::all_of(rest.begin(), rest.end(), [](char c) {
                              return (static_cast<unsigned char>(c) & 0xC0U) == 0x80;
                          });
    return is_whole ? size : 0;
}

/// As entities, which no Markdown dialect reads as markup, a link or a mention.
std::string markdown_text(std::string_view text) {
    std::string escaped;
    for (const char c : printable(text))
        escaped += contains("\\`*_[]<>|~&!#@$:", c) ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
    return escaped;
}

std::string markdown_row(const Words& cells) {
    std::string row = "|";
    for (const auto& cell : cells) row += fmt::format(" {} |", markdown_text(cell));
    return row + '\n';
}

std::vector<Words> rows_for_people(const Table& table) {
    auto rows = table.rows;
    for (auto& row : rows) {
        if (table.starts_with_kernel) row[0] = diagnostics::short_name(row[0]);
    }
    return rows;
}

std::string annotation_text(std::string_view text, bool is_property) {
    auto escaped = replace_all(replace_all(replace_all(text, "%", "%25"), "\r", "%0D"), "\n", "%0A");
    return is_property ? replace_all(replace_all(escaped, ":", "%3A"), ",", "%2C") : escaped;
}

}  // namespace

std::string printable(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const auto size = character_size(text);
        const auto first = static_cast<unsigned char>(text[0]);
        const bool is_control =
            first < 0x20 || first == 0x7F || (first == 0xC2 && size == 2 && static_cast<unsigned char>(text[1]) < 0xA0);
        result += contains(white_space, text[0]) ? " " : size == 0 || is_control ? "\uFFFD" : text.substr(0, size);
        text.remove_prefix(std::max<std::size_t>(size, 1));
    }
    return result;
}

std::string as_text(const Table& table) {
    // One long name must not push every other row's figures off the screen.
    constexpr std::size_t widest_column = 60;
    std::vector<Words> rows{table.headings};
    append(rows, rows_for_people(table));
    std::vector<std::size_t> widths(table.headings.size());
    for (auto& row : rows) {
        for (std::size_t i = 0; i < row.size(); ++i) {
            row[i] = printable(row[i]);
            widths[i] = std::max(widths[i], std::min(row[i].size(), widest_column));
        }
    }
    std::string text = table.title.empty() ? "" : table.title + '\n';
    for (const auto& row : rows) {
        std::string line;
        for (std::size_t i = 0; i < row.size(); ++i) {
            const std::string padding(widths[i] - std::min(widths[i], row[i].size()), ' ');
            line += fmt::format("{}{}", i > 0 || !table.title.empty() ? "  " : "",
                                i < table.first_number ? row[i] + padding : padding + row[i]);
        }
        text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
    }
    return text;
}

std::string as_text(const Page& page) {
    auto text = page.headline + '\n';
    for (const auto& table : page.tables) text += '\n' + as_text(table);
    return text;
}

std::string as_markdown(const Page& page) {
    auto text = fmt::format("## CUDA build\n\n{}\n", page.headline);
    for (const auto& table : page.tables) {
        text += fmt::format("\n### {}\n\n{}|", table.title, markdown_row(table.headings));
        for (std::size_t i = 0; i < table.headings.size(); ++i) text += i < table.first_number ? " --- |" : " ---: |";
        text += '\n';
        for (const auto& row : rows_for_people(table)) text += markdown_row(row);
    }
    return text;
}

std::string as_annotation(const Report::Diagnostic& diagnostic, const Location& location) {
    Words properties;
    if (!location.file.empty()) properties.push_back("file=" + annotation_text(location.file, true));
    if (location.line > 0) properties.push_back(fmt::format("line={}", location.line));
    if (location.column > 0) properties.push_back(fmt::format("col={}", location.column));
    return fmt::format("::{}{}{}::{}\n", diagnostic.severity, properties.empty() ? "" : " ", join(properties, ","),
                       annotation_text(full_message(diagnostic), false));
}

}  // namespace cudac::report
