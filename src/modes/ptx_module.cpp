#include "modes/ptx_module.hpp"

#include "support/error.hpp"

namespace cudac::modes {
namespace {

using Kind = PtxItem::Kind;

bool is_in_ptx_name(char c) { return is_word_character(c) || c == '$'; }

/// Of a comment, a string, a word with any `.` or `%` before it, or else one character.
std::size_t length_of_token(std::string_view text) {
    const auto through = [&](std::string_view closing, std::size_t from) {
        return std::min(text.find(closing, from), text.size() - closing.size()) + closing.size();
    };
    if (text.starts_with("//")) return through("\n", 2);
    if (text.starts_with("/*")) return through("*/", 2);
    if (text[0] == '"') return through("\"", 1);
    if (!is_in_ptx_name(text[0]) && text[0] != '.' && text[0] != '%') return 1;
    return static_cast<std::size_t>(std::find_if_not(text.begin() + 1, text.end(), is_in_ptx_name) - text.begin());
}

bool is_ptx_name(std::string_view token) { return is_in_ptx_name(token[0]) && !is_digit(token[0]); }

/// A variable, a function, a kernel or a section.
PtxItem take_definition(std::string_view& rest) {
    const auto whole = rest;
    std::optional<Kind> kind;
    std::string_view name;
    for (int depth = 0; !rest.empty();) {
        const auto token = rest.substr(0, length_of_token(rest));
        rest.remove_prefix(token.size());
        if (depth == 0 && !kind) {
            if (is_one_of(token, {".global", ".const", ".shared"})) kind = Kind::variable;
            if (token == ".func") kind = Kind::function;
            if (token == ".entry") kind = Kind::kernel;
            if (token == ".section") kind = Kind::strings;
            if (!kind && !trim(token).empty() && !is_one_of(token, {".visible", ".weak", ".extern"})) break;
        }
        if (depth == 0 && name.empty() && is_ptx_name(token)) name = token;
        if (token.size() > 1) continue;
        depth += has_any_of(token, "({") ? 1 : has_any_of(token, ")}") ? -1 : 0;
        if (depth > 0 || (token != ";" && (token != "}" || kind == Kind::variable))) continue;
        const auto text = whole.substr(0, whole.size() - rest.size());
        if (token == ";" && kind == Kind::function) kind = Kind::prototype;
        if (token == ";" && kind == Kind::kernel) break;
        if (kind == Kind::strings && !contains(text, ".debug_str") && !trim(between(text, "{", "}")).empty()) break;
        return {*kind, std::string(name), std::string(text)};
    }
    throw NotUnderstood("its PTX has " + quoted_text(whole.substr(0, whole.find('\n'))));
}

}  // namespace

std::vector<PtxItem> read_ptx(std::string_view ptx) {
    std::vector<PtxItem> items;
    for (auto rest = trim(ptx); !rest.empty(); rest = trim(rest)) {
        if (rest.starts_with("//")) {
            take_line(rest);
        } else if (starts_with_any(rest, {".version", ".target", ".address_size"})) {
            items.push_back({Kind::header, "", std::string(take_line(rest))});
        } else if (constexpr std::string_view file = ".file"; rest.starts_with(file)) {
            const auto line = take_line(rest).substr(file.size());
            items.push_back(
                {Kind::file, fmt::to_string(leading_number(line)), std::string(line.substr(line.find('"')))});
        } else {
            items.push_back(take_definition(rest));
        }
    }
    return items;
}

void for_each_name(std::string_view ptx, const std::function<void(std::string_view)>& visit) {
    while (!ptx.empty()) {
        const auto token = ptx.substr(0, length_of_token(ptx));
        if (is_ptx_name(token)) visit(token);
        ptx.remove_prefix(token.size());
    }
}

std::string renamed(std::string_view ptx, const std::function<std::string(std::string_view)>& new_name) {
    std::string text;
    std::size_t done = 0;
    for_each_name(ptx, [&](std::string_view name) {
        const auto replacement = new_name(name);
        if (replacement.empty()) return;
        const auto start = static_cast<std::size_t>(name.data() - ptx.data());
        text.append(ptx.substr(done, start - done)).append(replacement);
        done = start + name.size();
    });
    return text.append(ptx.substr(done));
}

}  // namespace cudac::modes
