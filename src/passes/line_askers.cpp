#include "passes/line_askers.hpp"

#include "plan/tokens.hpp"
#include "support/text.hpp"

namespace cudac::passes {
namespace {

using plan::Token;

constexpr std::string_view line_builtin = "__builtin_LINE";

/// The text within one pair of brackets, or the whole file.
struct Bracket {
    char opening = '{';
    /// An `=` has come since the statement started, or in round brackets, at all.
    bool has_equals = false;
    bool is_statement_expression = false;
    bool declares_current = false;  ///< They are the parameters of `static ... current`.
    // For braces:
    bool has_semicolon = false;  ///< So they hold statements or members, and are no initialiser list.
    bool holds_call = false;
    bool is_asking = false;  ///< The present statement has a call.
    std::size_t statement_start = 0;
    std::string_view first_word = {};
};

class AskerScan {
  public:
    explicit AskerScan(bool follows_current) : follows_current_(follows_current) {}

    /// False at a form that is not known to be safe.
    bool read(std::string_view text) {
        plan::Tokens tokens(text);
        for (auto token = tokens.next(); token.kind != Token::Kind::end; token = tokens.next()) {
            if (token.kind == Token::Kind::unreadable) return false;
            if (token.kind != Token::Kind::directive) {
                if (!read(token)) return false;
            } else if (mentions_lines(token.text) || contains(token.text, "current")) {
                return false;
            }
        }
        return brackets_.size() == 1 && !brackets_[0].is_asking;
    }

    std::vector<std::uint64_t> lines;
    bool has_current = false;

  private:
    Bracket& braces() {
        return *std::find_if(brackets_.rbegin(), brackets_.rend(),
                             [](const Bracket& each) { return each.opening == '{'; });
    }

    bool read(const Token& token) {
        const auto previous = std::exchange(previous_, token.text);
        auto& innermost = brackets_.back();
        const bool is_word = token.kind == Token::Kind::word;
        // No expression goes on with a name after a brace, and no declaration after an access specifier's colon.
        const bool follows_block =
            previous == "}" && is_word &&
            !is_one_of(token.text, {"and", "or", "xor", "not_eq", "bitand", "bitor", "and_eq", "or_eq", "xor_eq"});
        const bool follows_access =
            previous == ":" && is_one_of(innermost.first_word, {"public", "private", "protected"});
        if (innermost.opening == '{' && (follows_block || follows_access)) end_statement();
        if (innermost.opening == '{' && innermost.statement_start == token_lines_.size())
            innermost.first_word = token.text;
        token_lines_.push_back(token.line);

        if (is_word && token.is(line_builtin)) return note_builtin();
        if (is_word && mentions_lines(token.text)) return false;
        // A name in brackets can be called too.
        const bool calls_current = follows_current_ && is_after_current_ && token.is("(");
        is_after_current_ = token.is("current") || (is_after_current_ && token.is(")"));
        if (token.kind != Token::Kind::punctuation) return true;

        const bool declares_current = token.is("(") && previous == "current" && innermost.opening == '{' &&
                                      !innermost.has_equals && innermost.first_word == "static";
        // What passes for the declaration could be a call in a template's arguments.
        if (declares_current && follows_current_) innermost.is_asking = true;
        if (calls_current && !declares_current && !note_call()) return false;
        if (token.is("(") || token.is("[") || token.is("{")) {
            brackets_.push_back({.opening = token.text[0],
                                 .is_statement_expression = token.is("{") && previous == "(",
                                 .declares_current = declares_current,
                                 .statement_start = token_lines_.size()});
        } else if (token.is(")") || token.is("]") || token.is("}")) {
            return close();
        } else if (token.is("=")) {
            innermost.has_equals = true;
        } else if (token.is(";") && innermost.opening == '{') {
            innermost.has_semicolon = true;
            end_statement();
        }
        return true;
    }

    bool note_builtin() {
        if (!brackets_.back().declares_current) return note_call();
        has_current = true;
        return true;
    }

    bool note_call() {
        auto& block = braces();
        block.holds_call = block.is_asking = true;
        return !block.is_statement_expression &&
               std::none_of(brackets_.begin() + (&block - brackets_.data()), brackets_.end(),
                            [](const Bracket& each) { return each.has_equals; });
    }

    void end_statement() {
        auto& block = brackets_.back();
        if (block.is_asking)
            lines.insert(lines.end(), token_lines_.begin() + static_cast<std::ptrdiff_t>(block.statement_start),
                         token_lines_.end());
        block.is_asking = block.has_equals = false;
        block.statement_start = token_lines_.size();
    }

    bool close() {
        if (brackets_.size() == 1 || (brackets_.back().holds_call && !brackets_.back().has_semicolon)) return false;
        end_statement();
        brackets_.pop_back();
        return true;
    }

    bool follows_current_;
    std::vector<Bracket> brackets_{1};
    std::vector<std::uint64_t> token_lines_;
    std::string_view previous_;
    bool is_after_current_ = false;
};

}  // namespace

bool mentions_lines(std::string_view text) {
    // All of gcc's builtins that know their place, up to version 15.
    return contains_any(text, {line_builtin, "__builtin_COLUMN", "__builtin_source_location", "__LINE__"});
}

std::optional<std::vector<std::uint64_t>> lines_that_ask(const std::vector<std::string_view>& texts) {
    if (std::ranges::none_of(texts, mentions_lines)) return std::vector<std::uint64_t>();
    for (const bool follows_current : {false, true}) {
        AskerScan scan(follows_current);
        if (!std::ranges::all_of(texts, [&](std::string_view text) { return scan.read(text); })) break;
        if (follows_current || !scan.has_current) return std::move(scan.lines);
    }
    return std::nullopt;
}

}  // namespace cudac::passes
