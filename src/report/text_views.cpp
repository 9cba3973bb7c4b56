#include <utf8/checked.h>

#include "diagnostics/names.hpp"
#include "report/views.hpp"

namespace cudac::report {
namespace {

/// As entities, which no Markdown dialect reads as markup, a link or a mention.
std::string markdown_text(std::string_view text) { return with_entities(printable(text), "\\`*_[]<>|~&!#@$:"); }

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
    constexpr std::uint32_t replacement = 0xFFFD;
    std::string valid;
    utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid), replacement);
    std::string result;
    for (auto at = valid.begin(); at != valid.end();) {
        const bool is_space = contains(white_space, *at);
        const auto character = utf8::next(at, valid.end());
        const bool is_control = character < 0x20 || (character >= 0x7F && character < 0xA0);
        utf8::append(is_space ? U' ' : is_control ? replacement : character, std::back_inserter(result));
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
