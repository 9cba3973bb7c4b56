#include "shortcuts/shortcut.hpp"

namespace cudac::shortcuts {

Selection::Selection(std::string_view on, std::string_view off) {
    const auto wanted = split(lower(on), ", \t");
    const auto unwanted = split(lower(off), ", \t");
    Words known{"all"};
    for (const auto* shortcut : all()) {
        known.emplace_back(shortcut->name);
        const auto is_in = [&](const Words& names) { return has(names, "all") || has(names, shortcut->name); };
        if ((shortcut->is_on_by_default || is_in(wanted)) && !is_in(unwanted)) chosen_.push_back(shortcut);
    }
    for (const auto* names : {&wanted, &unwanted}) {
        for (const auto& name : *names) {
            if (!has(known, name))
                warnings_.push_back(
                    fmt::format("there is no shortcut {}; the names are {}", quoted_text(name), join(known, ", ")));
        }
    }
}

Words Selection::names() const {
    Words names;
    for (const auto* shortcut : chosen_) names.emplace_back(shortcut->name);
    return names;
}

void Selection::rewrite(plan::Graph& graph, const Conditions& conditions) const {
    for (const auto* shortcut : chosen_) {
        if (shortcut->rewrite != nullptr) shortcut->rewrite(graph, conditions);
    }
}

std::vector<execute::MakeHook> Selection::hooks() const {
    std::vector<execute::MakeHook> hooks;
    for (const auto* shortcut : chosen_) {
        if (shortcut->make_hook != nullptr) hooks.push_back(shortcut->make_hook);
    }
    return hooks;
}

}  // namespace cudac::shortcuts
