#include "support/text.hpp"

#include <charconv>
#include <functional>
#include <numeric>

namespace cudac {
namespace {

std::size_t find_in(std::string_view text, std::string_view part) {
    // `find` stops at each place with the right first character, which in megabytes of code is slow.
    constexpr std::size_t large_text = 16'000;
    constexpr std::size_t long_part = 6;
    if (text.size() < large_text || part.size() < long_part) return text.find(part);
    const auto* found =
        std::search(text.begin(), text.end(), std::boyer_moore_horspool_searcher(part.begin(), part.end()));
    return found == text.end() ? std::string_view::npos : static_cast<std::size_t>(found - text.begin());
}

std::size_t edit_distance(std::string_view left, std::string_view right) {
    std::vector<std::size_t> row(right.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char c : left) {
        std::size_t diagonal = row[0]++;
        for (std::size_t i = 1; i < row.size(); ++i) {
            const std::size_t replaced = diagonal + (c == right[i - 1] ? 0 : 1);
            diagonal = row[i];
            row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
        }
    }
    return row.back();
}

}  // namespace

void add_once(Words& words, const std::string& word) {
    if (!word.empty() && !has(words, word)) words.push_back(word);
}

bool is_one_of(std::string_view text, Names names) { return has(names, text); }

bool starts_with_any(std::string_view text, Names prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(), [&](auto prefix) { return text.starts_with(prefix); });
}

bool ends_with_any(std::string_view text, Names suffixes) {
    return std::any_of(suffixes.begin(), suffixes.end(), [&](auto suffix) { return text.ends_with(suffix); });
}

bool contains_any(std::string_view text, Names parts) {
    return std::any_of(parts.begin(), parts.end(),
                       [&](auto part) { return find_in(text, part) != std::string_view::npos; });
}

std::string_view trim(std::string_view text) {
    // find_first_not_of makes a call for each character, and some texts end in a great many blank lines.
    const auto is_text = [](char c) { return std::ranges::find(white_space, c) == white_space.end(); };
    const auto* first = std::ranges::find_if(text, is_text);
    return {first, std::find_if(text.rbegin(), std::make_reverse_iterator(first), is_text).base()};
}

std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    result.reserve(text.size());
    for (auto at = find_in(text, from); at != std::string_view::npos; at = find_in(text, from)) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

std::string backslash_before(std::string_view text, std::string_view characters) {
    std::string result;
    for (const char c : text) {
        if (contains(characters, c)) result += '\\';
        result += c;
    }
    return result;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
    std::string encoded;
    for (const char c : text) {
        const bool stays = is_word_character(c) || contains(".-~", c) || contains(kept, c);
        encoded += stays ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
    return encoded;
}

std::string with_entities(std::string_view text, std::string_view characters) {
    std::string escaped;
    for (const char c : text)
        escaped += contains(characters, c) ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
    return escaped;
}

std::string join(const Words& words, std::string_view separator) { return fmt::to_string(fmt::join(words, separator)); }

Words split(std::string_view text, std::string_view separators) {
    Words words;
    while (!text.empty()) {
        const auto end = std::min(text.find_first_of(separators), text.size());
        if (end > 0) words.emplace_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return words;
}

std::string_view take_line(std::string_view& text) {
    const auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
}

std::string_view between(std::string_view text, std::string_view opening, std::string_view closing) {
    const auto start = text.find(opening);
    if (start == std::string_view::npos) return {};
    text.remove_prefix(start + opening.size());
    const auto end = text.find(closing);
    return end == std::string_view::npos ? std::string_view() : text.substr(0, end);
}

std::optional<std::uint64_t> to_number(std::string_view text) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return value;
}

std::uint64_t leading_number(std::string_view text) {
    if (text.empty() || !is_digit(text[0])) text = trim(text);
    std::uint64_t value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
}

std::string without_query(std::string_view text) {
    const auto query = text.find('?', text.find("://"));
    return query == std::string_view::npos ? std::string(text) : std::string(text.substr(0, query)) + "?...";
}

std::string quoted_text(std::string_view text) {
    constexpr std::size_t longest = 300;
    return fmt::format("'{}{}", text.substr(0, longest), text.size() > longest ? "...'" : "'");
}

std::string closest(std::string_view word, const Words& candidates) {
    constexpr std::size_t longest_word = 64;
    std::string best;
    std::size_t best_distance = word.size() < 4 ? 2 : 3;
    if (word.size() > longest_word) return best;
    for (const auto& candidate : candidates) {
        const auto distance = edit_distance(word, candidate);
        if (distance < best_distance) {
            best = candidate;
            best_distance = distance;
        }
    }
    return best;
}

}  // namespace cudac
