#include "support/shell.hpp"

#include "support/error.hpp"

namespace cudac::shell {
namespace {

class Splitter {
  public:
    Splitter(std::string_view text, Syntax* syntax) : whole_(text), rest_(text), syntax_(syntax) {}

    Words split() {
        Words words;
        while (!rest_.empty()) {
            if (rest_.starts_with("\\\n")) {
                rest_.remove_prefix(2);
            } else if (contains(white_space, rest_[0])) {
                take();
            } else {
                words.push_back(word());
            }
        }
        return words;
    }

  private:
    char take() {
        const char c = rest_[0];
        rest_.remove_prefix(1);
        return c;
    }

    std::string word() {
        std::string text;
        while (!rest_.empty() && !contains(white_space, rest_[0])) {
            if (rest_[0] == '\'' || rest_[0] == '"') {
                quoted(text);
            } else {
                character(text, false);
            }
        }
        return text;
    }

    void quoted(std::string& text) {
        const char quote = take();
        while (!rest_.starts_with(quote)) {
            if (rest_.empty())
                throw UsageError(fmt::format("the quote {} is never closed in: {}", quote, whole_.substr(0, 300)));
            if (quote == '"') {
                character(text, true);
            } else {
                text += take();
            }
        }
        take();
    }

    void character(std::string& text, bool in_quotes) {
        if (rest_[0] == '\\' && rest_.size() > 1 && (!in_quotes || contains("$`\"\\\n", rest_[1]))) {
            take();
            if (const char escaped = take(); escaped != '\n') text += escaped;
        } else if (const auto used = syntax_ != nullptr ? syntax_->read(rest_, in_quotes, text) : 0; used > 0) {
            rest_.remove_prefix(used);
        } else {
            text += take();
        }
    }

    std::string_view whole_;
    std::string_view rest_;
    Syntax* syntax_;
};

}  // namespace

Words split(std::string_view text, Syntax* syntax) { return Splitter(text, syntax).split(); }

std::string quote(std::string_view word) {
    const auto plain = [](char c) { return is_word_character(c) || contains("-+=,./:@%", c); };
    if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return std::string(word);
    return fmt::format("'{}'", replace_all(word, "'", "'\\''"));
}

std::string command_line(const Words& words) {
    Words quoted;
    for (const auto& word : words) quoted.push_back(quote(word));
    return join(quoted, " ");
}

std::string doubled_before_quotes(std::string_view text) {
    std::string result;
    std::size_t run = 0;
    for (const char c : text) {
        result.append(c == '"' ? run : 0, '\\') += c;
        run = c == '\\' ? run + 1 : 0;
    }
    return result.append(run, '\\');
}

std::string with_path_backslashes_kept(std::string_view text) {
    std::string result;
    char quote = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        result += text[i];
        if (text[i] == '\\' && quote != '\'' && i + 1 < text.size()) {
            if (!contains("\\\"' \t\n$`", text[++i])) result += '\\';
            result += text[i];
        } else if (quote == 0 ? contains("\"'", text[i]) : text[i] == quote) {
            quote = quote == 0 ? text[i] : '\0';
        }
    }
    return result;
}

}  // namespace cudac::shell
