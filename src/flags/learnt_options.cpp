#include "flags/learnt_options.hpp"

#include "flags/groups.hpp"
#include "support/error.hpp"

namespace cudac::flags {
namespace {

constexpr OptionSpec learnt_option{"learnt", "learnt"};

bool could_be_new(const std::string& word) {
    return word.starts_with('-') && word.size() > 3 && item(word).option == nullptr &&
           !starts_with_any(word, {"-f", "-W", "-m", "-g", "-O", "-std", "-pthread", "-pedantic", "-rpath"});
}

/// Nothing if the help has no such option. Its lines are like: --tile-preview <mode>    (-tile-preview)
std::optional<bool> takes_value(std::string_view help, const std::string& name) {
    while (!help.empty()) {
        const auto line = take_line(help);
        const auto words = line.starts_with("--") ? split(line) : Words();
        if (words.size() >= 2 && (words[0] == name || words.back() == fmt::format("({})", name)))
            return words.size() > 2;
    }
    return std::nullopt;
}

}  // namespace

Items take_learnt_options(Words& words, const std::function<std::string()>& help) {
    Items learnt;
    Words others;
    std::optional<std::string> text;
    for (std::span<const std::string> rest = words; !rest.empty();) {
        auto flag = take_flag(rest);
        const auto word = flag[0];
        if (could_be_new(word) && !text) text = help();
        const auto has_value = could_be_new(word) ? takes_value(*text, word.substr(0, word.find('='))) : std::nullopt;
        if (!has_value) {
            append(others, flag);
            continue;
        }
        if (*has_value && !contains(word, '=') && !rest.empty()) {
            flag = {fmt::format("{}={}", word, rest[0])};
            rest = rest.subspan(1);
        }
        // nvcc may hand the value to a shell.
        if (has_any_of(flag[0], "$`\\\"';&|<>() "))
            throw UsageError(fmt::format("{} has shell characters, and cudac does not know how nvcc reads it",
                                         quoted_text(flag[0])));
        learnt.push_back({&learnt_option, "", flag});
    }
    words = std::move(others);
    return learnt;
}

}  // namespace cudac::flags
