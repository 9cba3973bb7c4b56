#include "passes/module_id.hpp"
#include "passes/shortcut.hpp"

namespace cudac::passes {

extern const engine::Pass early_cicc, split_host, ignore_lines, blank_fatbin, early_stub, huge_pages, resume,
    stable_names;

Selection::Selection(std::string_view on, std::string_view off) {
    const auto wanted = split(lower(on), ", \t");
    const auto unwanted = split(lower(off), ", \t");
    Words known{"all"};
    for (const auto* shortcut :
         {&early_cicc, &split_host, &ignore_lines, &blank_fatbin, &early_stub, &huge_pages, &resume, &stable_names}) {
        known.emplace_back(shortcut->name);
        if (!has(unwanted, "all") && !has(unwanted, shortcut->name)) chosen_.push_back(shortcut);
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

std::vector<const engine::Pass*> Selection::passes() const {
    std::vector all{&distinct_module_ids};
    append(all, chosen_);
    return all;
}

void Selection::rewrite(plan::Graph& graph, const engine::Conditions& conditions) const {
    for (const auto* shortcut : chosen_) {
        if (shortcut->rewrite != nullptr) shortcut->rewrite(graph, conditions);
    }
}

}  // namespace cudac::passes
