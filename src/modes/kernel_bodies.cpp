#include "modes/kernel_bodies.hpp"

#include "plan/line_marker.hpp"
#include "plan/tokens.hpp"
#include "support/error.hpp"

namespace cudac::modes {
namespace {

using plan::Token;

/// FNV-1a, in 63 bits, since PTX prints a number as signed.
constexpr std::string_view hash_function =
    "constexpr __attribute__((device)) unsigned long long __cudac_hash(const char* s) { "
    "unsigned long long h = 14695981039346656037ULL; "
    "while (*s) h = (h ^ static_cast<unsigned char>(*s++)) * 1099511628211ULL; return h >> 1; } ";

struct Body {
    Token opening;
    Token closing;
    bool has_lasting_pragma = false;  ///< It may act on the text after the body, so the body cannot be cut out.
};

class BodyFinder {
  public:
    explicit BodyFinder(std::string_view text) : tokens_(text) { advance(); }

    [[nodiscard]] const Token& token() const { return token_; }

    std::optional<Body> next() {
        while (token_.kind != Token::Kind::end) {
            if (!skip("__attribute__")) {
                advance();
            } else if (skip("(") && skip("(") && skip("global") && skip(")") && skip(")")) {
                if (auto body = body_of_declaration()) return body;
            }
        }
        return std::nullopt;
    }

  private:
    void advance() {
        for (token_ = tokens_.next(); token_.kind == Token::Kind::directive; token_ = tokens_.next())
            has_lasting_pragma_ = has_lasting_pragma_ || !token_.text.starts_with("#pragma unroll");
        if (token_.kind == Token::Kind::unreadable)
            throw NotUnderstood("its kernels cannot be told apart: the source has " + quoted_text(token_.text));
    }

    bool skip(std::string_view text) { return token_.is(text) && (advance(), true); }

    /// From an opening bracket of any kind, past its partner, which it returns.
    Token skip_brackets() {
        for (int depth = 0; token_.kind != Token::Kind::end; advance()) {
            if (token_.kind != Token::Kind::punctuation) continue;
            depth += has_any_of(token_.text, "([{") ? 1 : has_any_of(token_.text, ")]}") ? -1 : 0;
            if (depth == 0) return token_;
        }
        throw NotUnderstood("a kernel's definition does not end");
    }

    std::optional<Body> body_of_declaration() {
        for (int requirements = 0; token_.kind != Token::Kind::end && !token_.is(";");) {
            if (token_.is("(") || token_.is("[")) skip_brackets();
            if (!token_.is("{")) {
                // The first `requires` starts a clause, and each later one an expression that has braces.
                requirements += token_.is("requires") ? 1 : 0;
                advance();
                continue;
            }
            has_lasting_pragma_ = false;
            Body body{token_, skip_brackets(), has_lasting_pragma_};
            advance();
            // No declaration starts with these, so the braces were part of a template argument.
            const bool is_argument = token_.kind == Token::Kind::punctuation && !has_any_of(token_.text, "[:;}~");
            if (requirements > 1)
                --requirements;
            else if (!is_argument)
                return body;
        }
        return std::nullopt;
    }

    plan::Tokens tokens_;
    Token token_;
    bool has_lasting_pragma_ = false;
};

std::size_t offset_of(const Token& token, std::string_view text) {
    return static_cast<std::size_t>(token.text.data() - text.data());
}

/// What puts the next character at the token's file, line and column.
std::string return_to(const Token& token, std::string_view text) {
    const auto offset = offset_of(token, text);
    const std::string indent(offset - (text.rfind('\n', offset) + 1), ' ');
    for (auto at = offset; at != 0 && at != std::string_view::npos;) {
        at = text.rfind("\n# ", at - 1);
        auto rest = text.substr(at + 1);
        if (const auto marker = plan::read_line_marker(take_line(rest)); marker && !marker->file.empty())
            return fmt::format("\n# {} \"{}\"{}{}\n{}", token.line, marker->file,
                               contains(marker->flags, '3') ? " 3" : "", contains(marker->flags, '4') ? " 4" : "",
                               indent);
    }
    throw NotUnderstood("the preprocessed text has no line markers");
}

}  // namespace

KernelId KernelId::read(std::string_view text) {
    return {leading_number(text), leading_number(text.substr(text.find(' ') + 1))};
}

std::string with_bodies_of(std::string_view preprocessed, const std::set<KernelId>& wanted) {
    BodyFinder finder(preprocessed);
    if (finder.token().kind == Token::Kind::end) return std::string(preprocessed);
    auto done = offset_of(finder.token(), preprocessed);
    auto text = fmt::format("{}{}", preprocessed.substr(0, done), hash_function);
    for (std::uint64_t definition = 0; const auto body = finder.next(); ++definition) {
        const auto start = offset_of(body->opening, preprocessed);
        const auto end = offset_of(body->closing, preprocessed);
        text += preprocessed.substr(done, start - done);
        text += "{\nconstexpr unsigned long long __cudac_id = ::__cudac_hash(__PRETTY_FUNCTION__); ";
        std::string condition;
        for (auto id = wanted.lower_bound({definition}); id != wanted.end() && id->definition == definition; ++id)
            condition += fmt::format(" || __cudac_id == {}ULL", id->hash);
        if (!condition.empty() || body->has_lasting_pragma) {
            text += fmt::format("if constexpr (!__cudac_id{}){}{}\nelse ", condition,
                                return_to(body->opening, preprocessed), preprocessed.substr(start, end + 1 - start));
        }
        text += fmt::format(R"(asm volatile("{}{} %0" :: "n"(__cudac_id));{})", kernel_mark, definition,
                            return_to(body->closing, preprocessed));
        done = end;
    }
    return text += preprocessed.substr(done);
}

}  // namespace cudac::modes
