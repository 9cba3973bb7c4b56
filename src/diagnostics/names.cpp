#include "diagnostics/names.hpp"

#include <fmt/format.h>

#include <vector>

#include "os/hasher.hpp"
#include "os/symbols.hpp"
#include "support/text.hpp"

namespace cudac::diagnostics {
namespace {

constexpr std::string_view static_prefix = "__nv_static_";

/// For each character, how many pairs of template brackets are around it. A `<` with no partner is an operator.
std::vector<unsigned> template_depths(std::string_view text) {
    std::vector<int> steps(text.size() + 1);
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const auto before = text.substr(0, at);
        if (ends_with_any(before, {"operator", "operator<", "operator>", "operator<="})) continue;
        if (text[at] == '<' && at + 1 < text.size() && !contains(" =\"", text[at + 1])) open.push_back(at);
        if (text[at] != '>' || open.empty() || before.ends_with('-')) continue;
        ++steps[open.back() + 1];
        --steps[at];
        open.pop_back();
    }
    std::vector<unsigned> depths;
    depths.reserve(text.size());
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) depths.push_back(static_cast<unsigned>(depth += steps[at]));
    return depths;
}

std::string collapsed(std::string_view text, unsigned deepest, std::string_view mark = "...") {
    const auto depths = template_depths(text);
    std::string result;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (depths[at] <= deepest)
            result += text[at];
        else if (depths[at - 1] <= deepest)
            result += mark;
    }
    return result;
}

/// Removes each `NAME::` for which `is_dropped(name, template depth)` is true.
template <typename IsDropped>
std::string without_qualifiers(std::string_view text, IsDropped is_dropped) {
    const auto depths = template_depths(text);
    std::string result;
    for (std::size_t at = 0; at < text.size();) {
        auto end = at;
        while (end < text.size() && is_word_character(text[end])) ++end;
        const auto word = text.substr(at, std::max<std::size_t>(end - at, 1));
        const bool drops = end > at && text.substr(end).starts_with("::") && is_dropped(word, depths[at]);
        if (!drops) result += word;
        at += word.size() + (drops ? 2 : 0);
    }
    return result;
}

/// Thrust, CUB and the standard libraries put their version into an inline namespace, which nobody writes.
bool is_version_namespace(std::string_view name, unsigned /*depth*/) {
    return (starts_with_any(name, {"THRUST_", "CUB_", "_V_"}) && has_any_of(name, "0123456789")) ||
           is_one_of(name, {"__1", "__4", "__cxx11"});
}

std::string without_parameters(std::string_view name) {
    if (name.starts_with("void ")) name.remove_prefix(5);
    if (!name.ends_with(')')) return std::string(name);
    int depth = 0;
    for (auto at = name.size(); at-- > 0;) {
        depth += name[at] == ')' ? 1 : name[at] == '(' ? -1 : 0;
        if (depth == 0) return std::string(name.substr(0, at));
    }
    return std::string(name);
}

}  // namespace

std::string demangled(std::string symbol) {
    // Relocatable code gives a static kernel a prefix: __nv_static_LENGTH_MODULE_ID_.
    if (symbol.starts_with(static_prefix)) {
        const auto id_size = leading_number(symbol.substr(static_prefix.size()));
        symbol.erase(0, symbol.find('_', static_prefix.size()) + 1 + id_size + 1);
    }
    return symbol.starts_with("_Z") ? os::demangle(symbol).value_or(symbol) : symbol;
}

std::string abbreviated(std::string_view text, std::size_t width) {
    constexpr unsigned deepest_shown = 6;
    auto result = without_qualifiers(text, is_version_namespace);
    if (result.size() > width)
        result = without_qualifiers(result, [](std::string_view, unsigned depth) { return depth > 0; });
    for (auto depth = deepest_shown + 1; result.size() > width && depth-- > 0;) result = collapsed(result, depth);
    return result;
}

std::string bare_name(std::string_view name) {
    return replace_all(collapsed(without_qualifiers(without_parameters(name), is_version_namespace), 0, ""), "<>", "");
}

std::string tag_of(std::string_view name) { return '#' + os::digest_of(name).hex().substr(0, 6); }

std::string short_name(const std::string& name) {
    constexpr std::size_t widest = 60;
    if (name.size() <= widest) return name;
    const auto tag = tag_of(name);
    const auto room = widest - tag.size() - 1;
    auto shortened = abbreviated(without_parameters(name), room);
    // The end of a qualified name says the most.
    if (shortened.size() > room) shortened.replace(0, shortened.size() - room + 3, "...");
    return fmt::format("{} {}", shortened, tag);
}

std::string with_readable_symbols(std::string_view text) {
    std::string result;
    for (const auto* start = text.begin(); start != text.end();) {
        const auto* end = std::max(std::find_if_not(start, text.end(), is_word_character), start + 1);
        const std::string word(start, end);
        const auto name = starts_with_any(word, {"_Z", static_prefix}) ? demangled(word) : word;
        result += name == word || name.empty() ? word : short_name(name);
        start = end;
    }
    return result;
}

}  // namespace cudac::diagnostics
