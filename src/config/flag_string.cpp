#include "config/flag_string.hpp"

#include "support/error.hpp"

namespace cudac::config {
namespace {

/// Reads up to the next comma outside quotes.
std::string take_item(std::string_view& text) {
    std::string item;
    char quote = 0;
    while (!text.empty()) {
        const char c = text[0];
        text.remove_prefix(1);
        const std::string_view escapable = quote == 0 ? "\\,\"'" : "\\\"";
        if (c == '\\' && quote != '\'' && !text.empty() && contains(escapable, text[0])) {
            item += text[0];
            text.remove_prefix(1);
        } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
            quote = quote == 0 ? c : '\0';
        } else if (c == ',' && quote == 0) {
            break;
        } else {
            item += c;
        }
    }
    if (quote != 0) {
        throw UsageError(fmt::format("the quote {} is never closed in {}. Write \\{} for a plain one", quote,
                                     quoted_text(item), quote));
    }
    return item;
}

}  // namespace

FlagString read_flag_string(std::string_view text) {
    if (text.size() > largest_text)
        throw UsageError(fmt::format("it is longer than the limit of {} bytes", largest_text));
    FlagString result;
    while (!(text = trim(text)).empty()) {
        if (text[0] == '#') {
            take_line(text);
            continue;
        }
        const auto whole = take_item(text);
        const auto item = trim(whole);
        const auto equals = item.find('=');
        if (equals != std::string_view::npos) {
            result.assignments.emplace_back(trim(item.substr(0, equals)), trim(item.substr(equals + 1)));
        } else if (!item.empty()) {
            result.without_value.emplace_back(item);
        }
    }
    return result;
}

}  // namespace cudac::config
