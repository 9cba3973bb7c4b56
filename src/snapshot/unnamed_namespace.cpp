#include "snapshot/unnamed_namespace.hpp"

#include "plan/line_marker.hpp"

namespace cudac::snapshot {
namespace {

constexpr std::string_view unnamed_start = "namespace _GLOBAL__N_";

/// The next line that is no line marker, and is not about a warning.
std::string_view take_code(std::string_view& text) {
    while (!text.empty()) {
        const auto line = take_line(text);
        if (!plan::read_line_marker(line) && !line.starts_with("#pragma GCC diagnostic ignored ")) return trim(line);
    }
    return {};
}

/// The name in `constexpr TYPE NAME{};`, which declares no type and no function. Empty for any other line.
std::string_view constant_defined_by(std::string_view line) {
    constexpr std::string_view ending = "{};";
    if (!line.starts_with("constexpr ") || !line.ends_with(ending)) return {};
    line.remove_suffix(ending.size());
    const auto is_plain = [](char c) { return is_word_character(c) || contains(" <>", c); };
    if (!std::ranges::all_of(line, is_plain) || contains_any(line, {" struct ", " class ", " union ", " enum "}))
        return {};
    const auto name = line.substr(line.rfind(' ') + 1);
    return has_any_of(name, "<>") ? "" : name;
}

std::string mangled(std::string_view name) { return fmt::format("{}{}", name.size(), name); }

}  // namespace

std::string with_namespace_alias(std::string_view assembly, std::string_view real_name) {
    return replace_all(assembly, mangled(real_name), mangled(namespace_alias));
}

std::optional<RenamedHostCode> RenamedHostCode::of(std::string_view original) {
    const auto start = original.find(unnamed_start);
    if (start == std::string_view::npos) return std::nullopt;
    auto rest = original.substr(start);
    const auto declaration = take_code(rest);
    const auto name = between(declaration, "namespace ", " ");
    const auto scope = between(declaration, "; using namespace ::", fmt::format("::{};", name));
    const auto opening = take_code(rest);
    const auto constant = constant_defined_by(take_code(rest));
    if (!scope.starts_with("cuda::std::") || !opening.ends_with('{') || !declaration.starts_with(opening) ||
        constant.empty() || take_code(rest) != "}")
        return std::nullopt;
    const auto stub = rest.rfind("\n#define _NV_ANON_NAMESPACE ");
    if (stub == std::string_view::npos || contains(original, namespace_alias)) return std::nullopt;

    // The stub registers the variable, under the real name. The alias is an error if the source has added to that
    // namespace.
    auto alias = fmt::format("namespace {} = {};", name, namespace_alias);
    auto enclosing = split(scope, ":");
    std::ranges::reverse(enclosing);
    for (const auto& each : enclosing) alias = fmt::format("namespace {} {{ {} }}", each, alias);
    const auto block = trim(original.substr(start, original.size() - rest.size() - start));
    return RenamedHostCode{
        fmt::format("{0}{1} namespace {2}_namesake {{ extern int {3}; }} using namespace {2}_namesake;\n{4}\n{5}{6}",
                    original.substr(0, start), replace_all(block, name, namespace_alias), namespace_alias, constant,
                    rest.substr(0, stub), alias, rest.substr(stub)),
        std::string(name)};
}

std::optional<std::string> RenamedHostCode::with_real_name(std::string_view assembly) const {
    auto renamed = replace_all(assembly, mangled(namespace_alias), mangled(real_name));
    return contains(renamed, namespace_alias) ? std::nullopt : std::optional(std::move(renamed));
}

}  // namespace cudac::snapshot
