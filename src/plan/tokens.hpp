// Cuts preprocessed C++ into tokens, for the guards that must know what a text holds. It also reads the host code that
// cudafe++ writes, which has a few directives, and device code under `#if 0`.
#pragma once

#include <cstdint>
#include <string_view>

namespace cudac::plan {

struct Token {
    enum class Kind : std::uint8_t {
        end,
        word,
        literal,
        punctuation,  ///< One character, or `==`, `!=`, `<=` or `::`. The `=` of `>=` may start an initialiser.
        directive,    ///< A whole line that starts with `#`, other than a line marker or a conditional.
        unreadable,   ///< Such as a digraph, a continued line or an open quote. Nothing after it can be relied on.
    };

    Kind kind = Kind::end;
    std::string_view text = {};
    std::uint64_t line = 0;  ///< As the line markers count.

    /// A literal's text has its quotes, so it is never mistaken for a word or punctuation.
    [[nodiscard]] bool is(std::string_view spelling) const { return text == spelling; }
};

/// It skips what stands under `#if 0`, and reads every branch of any other conditional.
class Tokens {
  public:
    explicit Tokens(std::string_view text) : rest_(text) {}

    Token next();

  private:
    Token take(Token::Kind kind, std::size_t size);
    Token take_word();
    Token take_quoted(std::size_t opening);
    /// False if the end of what it skips cannot be found for certain.
    bool skip_disabled_lines();

    std::string_view rest_;
    std::uint64_t line_ = 1;
    bool is_at_line_start_ = true;
};

}  // namespace cudac::plan
