// Small operations on strings and lists of words.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cudac {

using Words = std::vector<std::string>;
using Names = std::initializer_list<std::string_view>;

constexpr std::string_view white_space = " \t\r\n\f\v";

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }
inline bool contains(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }
inline bool has_any_of(std::string_view text, std::string_view characters) {
    return text.find_first_of(characters) != std::string_view::npos;
}
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_word_character(char c) {
    return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

template <typename Range, typename Value>
bool has(const Range& range, const Value& value) {
    return std::find(range.begin(), range.end(), value) != range.end();
}

template <typename T>
void append(std::vector<T>& list, const std::vector<T>& more) {
    list.insert(list.end(), more.begin(), more.end());
}

/// Adds the word unless it is empty or already there.
void add_once(Words& words, const std::string& word);

bool is_one_of(std::string_view text, Names names);
bool starts_with_any(std::string_view text, Names prefixes);
bool ends_with_any(std::string_view text, Names suffixes);
bool contains_any(std::string_view text, Names parts);

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
std::string backslash_before(std::string_view text, std::string_view characters);
/// For an address: all but letters, digits, `_.-~` and the characters in `kept`, as AWS's signatures want it.
std::string percent_encoded(std::string_view text, std::string_view kept = "");
/// These characters as in `&#60;`.
std::string with_entities(std::string_view text, std::string_view characters);
std::string join(const Words& words, std::string_view separator);

/// Cuts at any of the separators, and drops empty pieces.
Words split(std::string_view text, std::string_view separators = white_space);

/// Removes the first line from the text and returns it, without its line feed.
std::string_view take_line(std::string_view& text);

/// The text after `opening` and before the next `closing`; empty if either is missing.
std::string_view between(std::string_view text, std::string_view opening, std::string_view closing);

/// The whole text as a decimal number.
std::optional<std::uint64_t> to_number(std::string_view text);
/// The digits at the start of the text, after any white space; 0 if there are none.
std::uint64_t leading_number(std::string_view text);

/// With the query of any address in it hidden, since that may be a signature.
std::string without_query(std::string_view text);

/// In single quotes, shortened if it would swamp a message.
std::string quoted_text(std::string_view text);

/// The candidate that the word is most likely a slip for; empty if none is close.
std::string closest(std::string_view word, const Words& candidates);

}  // namespace cudac
