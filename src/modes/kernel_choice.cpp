#include "modes/kernel_choice.hpp"

#include <set>

#include "config/encoding.hpp"
#include "diagnostics/names.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "support/error.hpp"

namespace cudac::modes {
namespace {

/// People write `f<int,2>` and `f<A<int>>` where the demangler has spaces.
std::string without_spaces(std::string_view text) { return replace_all(text, " ", ""); }

bool holds_pattern(std::string_view text, std::string_view pattern) {
    for (std::size_t end = 0; end != std::string_view::npos; pattern.remove_prefix(end + 1)) {
        end = pattern.find('*');
        const auto piece = pattern.substr(0, end);
        const auto at = text.find(piece);
        if (at == std::string_view::npos) return false;
        text.remove_prefix(at + piece.size());
    }
    return true;
}

/// How many of the pattern's runs of three characters are in the name.
std::size_t likeness(const std::string& pattern, const std::string& name) {
    constexpr std::size_t run = 3;
    std::size_t found = 0;
    for (std::size_t at = 0; at + run <= pattern.size(); ++at) found += contains(name, pattern.substr(at, run)) ? 1 : 0;
    return found;
}

Words nearest_names(const std::string& pattern, const Words& names) {
    constexpr std::size_t most = 3;
    std::set<std::tuple<std::int64_t, std::size_t, std::string>> ranked;
    for (const auto& name : names) {
        const auto score = likeness(lower(without_spaces(pattern)), lower(without_spaces(name)));
        const auto shown = contains(pattern, '<') ? diagnostics::abbreviated(name, 120) : diagnostics::bare_name(name);
        ranked.emplace(-static_cast<std::int64_t>(score), shown.size(), shown);
    }
    Words nearest;
    for (auto each = ranked.begin(); each != ranked.end() && nearest.size() < most; ++each)
        add_once(nearest, std::get<std::string>(*each));
    return nearest;
}

Words lines_of(const std::string& file) {
    constexpr std::uint64_t largest = 64U << 20U;
    if (!os::is_file(file)) throw UsageError("kernels.only: no such file: " + quoted_text(file));
    if (os::status(file).stamp.size > largest)
        throw UsageError(fmt::format("kernels.only: {} is larger than 64 MB", quoted_text(file)));
    auto lines = split(config::plain_text(os::read_file(file)), "\r\n");
    std::erase_if(lines, [](const std::string& line) { return trim(line).starts_with('#'); });
    return lines;
}

}  // namespace

Words read_patterns(std::string_view setting) {
    std::set<std::string> patterns;
    for (const auto& item : split(setting, ";")) {
        const auto text = trim(item);
        for (const auto& each : text.starts_with('@') ? lines_of(std::string(text.substr(1))) : Words{item})
            patterns.emplace(trim(each));
    }
    patterns.erase("");
    return {patterns.begin(), patterns.end()};
}

std::string with_absolute_files(std::string_view setting, const std::string& directory) {
    auto items = split(setting, ";");
    for (auto& item : items) {
        if (trim(item).starts_with('@')) item = '@' + path::join(directory, trim(item).substr(1));
    }
    return join(items, ";");
}

bool is_chosen(const std::string& symbol, const Words& patterns) {
    const auto name = without_spaces(diagnostics::demangled(symbol));
    return std::ranges::any_of(patterns, [&](const std::string& pattern) {
        return holds_pattern(symbol, pattern) || holds_pattern(name, without_spaces(pattern));
    });
}

Words warn_of_unmatched(const Words& patterns, const Words& symbols) {
    constexpr std::size_t most_warnings = 10;
    Words names;
    for (const auto& symbol : symbols) names.push_back(diagnostics::demangled(symbol));
    Words compact = symbols;
    for (const auto& name : names) compact.push_back(without_spaces(name));
    Words warnings;
    for (const auto& pattern : patterns) {
        const auto wanted = without_spaces(pattern);
        if (std::ranges::any_of(compact, [&](const auto& name) { return holds_pattern(name, wanted); })) continue;
        if (warnings.size() == most_warnings) {
            warnings.emplace_back("kernels.only: more patterns match nothing");
            break;
        }
        warnings.push_back(fmt::format(
            "kernels.only: {} matches none of the {} kernels of this build{}{}", quoted_text(pattern), symbols.size(),
            names.empty() ? "" : ". The nearest are: ", join(nearest_names(pattern, names), "; ")));
    }
    return warnings;
}

}  // namespace cudac::modes
