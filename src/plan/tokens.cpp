#include "plan/tokens.hpp"

#include "plan/line_marker.hpp"

namespace cudac::plan {
namespace {

bool is_in_name(char c) { return is_word_character(c) || c == '$' || static_cast<unsigned char>(c) >= 0x80; }

std::size_t length_of_number(std::string_view text) {
    std::size_t size = 1;
    // A sign after an exponent's letter may pass for an operator here; no guard minds.
    while (size < text.size() && (is_in_name(text[size]) || text[size] == '.' ||
                                  (text[size] == '\'' && size + 1 < text.size() && is_in_name(text[size + 1]))))
        ++size;
    return size;
}

/// The raw string's length from its opening quote; npos if it does not end.
std::size_t length_of_raw_string(std::string_view text) {
    const auto parenthesis = text.find('(');
    if (parenthesis == std::string_view::npos) return parenthesis;
    const auto closing = ')' + std::string(text.substr(1, parenthesis - 1)) + '"';
    const auto end = text.find(closing, parenthesis);
    return end == std::string_view::npos ? end : end + closing.size();
}

}  // namespace

Token Tokens::take(Token::Kind kind, std::size_t size) {
    const Token token{kind, rest_.substr(0, size), line_};
    rest_.remove_prefix(kind == Token::Kind::unreadable ? rest_.size() : token.text.size());
    is_at_line_start_ = false;
    return token;
}

Token Tokens::take_quoted(std::size_t opening) {
    for (auto at = opening + 1; at < rest_.size() && rest_[at] != '\n'; ++at) {
        if (rest_[at] == rest_[opening]) return take(Token::Kind::literal, at + 1);
        if (rest_[at] == '\\' && rest_.substr(at + 1, 1) != "\n") ++at;
    }
    return take(Token::Kind::unreadable, 1);
}

Token Tokens::take_word() {
    std::size_t size = 1;
    while (size < rest_.size() && is_in_name(rest_[size])) ++size;
    if (size == rest_.size() || rest_[size] != '"' || !is_one_of(rest_.substr(0, size), {"R", "LR", "uR", "UR", "u8R"}))
        return take(Token::Kind::word, size);
    const auto length = length_of_raw_string(rest_.substr(size));
    if (length == std::string_view::npos) return take(Token::Kind::unreadable, size);
    const auto token = take(Token::Kind::literal, size + length);
    line_ += std::ranges::count(token.text, '\n');
    return token;
}

bool Tokens::skip_disabled_lines() {
    for (int depth = 1; depth > 0; ++line_) {
        if (rest_.empty()) return false;
        const auto line = trim(take_line(rest_));
        if (line.starts_with("#if")) ++depth;
        if (line.starts_with("#endif")) --depth;
        if (depth == 1 && line.starts_with("#el")) return false;
        // The compiler sees no directive within a raw string, a comment or a continued line.
        if (line.ends_with('\\')) return false;
        if (line.starts_with('#') || !contains_any(line, {"R\"", "/*"})) continue;
        Tokens tokens(line);
        for (auto token = tokens.next(); token.kind != Token::Kind::end; token = tokens.next()) {
            if (token.kind == Token::Kind::unreadable) return false;
        }
    }
    return true;
}

Token Tokens::next() {
    using enum Token::Kind;
    while (!rest_.empty()) {
        const char c = rest_[0];
        if (c == ' ' || c == '\n' || c == '\t') {
            rest_.remove_prefix(1);
            line_ += c == '\n' ? 1 : 0;
            is_at_line_start_ = is_at_line_start_ || c == '\n';
        } else if (c == '#' && is_at_line_start_) {
            const auto line = take_line(rest_);
            const auto marker = read_line_marker(line);
            line_ = marker ? marker->line : line_ + 1;
            if (line.ends_with('\\') || (line == "#if 0" && !skip_disabled_lines())) return take(unreadable, 0);
            if (!marker && !starts_with_any(line, {"#if", "#el", "#endif"})) return {directive, line, line_ - 1};
        } else if (is_in_name(c)) {
            return is_digit(c) ? take(literal, length_of_number(rest_)) : take_word();
        } else if (c == '"' || c == '\'') {
            return take_quoted(0);
        } else if (const auto two = rest_.substr(0, 2); two == "/*") {
            const auto comment = rest_.substr(0, rest_.find("*/", 2));
            if (comment.size() == rest_.size()) return take(unreadable, 2);
            line_ += std::ranges::count(comment, '\n');
            rest_.remove_prefix(comment.size() + 2);
        } else if (c == '\\' || c == '#' || c == '\r' || is_one_of(two, {"//", "<%", "%>", "%:", "??"}) ||
                   (two == "<:" && rest_.substr(2, 1) != ":")) {
            return take(unreadable, 2);
        } else {
            return take(punctuation, is_one_of(two, {"==", "!=", "<=", "::"}) ? 2 : 1);
        }
    }
    return {};
}

}  // namespace cudac::plan
