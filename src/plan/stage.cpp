#include "plan/stage.hpp"

#include <utility>

namespace cudac::plan {
namespace {

Words files_of(const Stage& stage, Use use, bool is_by_product) {
    Words files;
    for (const auto& argument : stage.arguments) {
        if (argument.use == use && argument.is_by_product == is_by_product) files.push_back(argument.value);
    }
    return files;
}

}  // namespace

Words Stage::argv() const {
    Words words{tool};
    for (const auto& argument : arguments) argument.spell(words);
    return words;
}

Words Stage::inputs() const { return files_of(*this, Use::input, false); }

Words Stage::outputs() const { return files_of(*this, Use::output, false); }

Words Stage::by_products() const { return files_of(*this, Use::output, true); }

Words Stage::promises() const { return files_of(*this, Use::promise, false); }

const Argument* Stage::find(Use use, Role role) const {
    const auto found = std::find_if(arguments.begin(), arguments.end(),
                                    [&](const Argument& each) { return each.use == use && each.role == role; });
    return found == arguments.end() ? nullptr : &*found;
}

Argument* Stage::find(Use use, Role role) { return const_cast<Argument*>(std::as_const(*this).find(use, role)); }

std::string Stage::file(Use use, Role role) const {
    const auto* found = find(use, role);
    return found == nullptr ? "" : found->value;
}

bool Stage::has_flag(std::string_view flag) const {
    return std::any_of(arguments.begin(), arguments.end(),
                       [&](const Argument& each) { return each.is_flag() && each.value == flag; });
}

bool Stage::has_flag_starting(Names prefixes) const {
    return std::any_of(arguments.begin(), arguments.end(),
                       [&](const Argument& each) { return each.is_flag() && starts_with_any(each.value, prefixes); });
}

std::string Stage::flag_value(std::string_view prefix) const {
    const auto found = std::find_if(arguments.begin(), arguments.end(), [&](const Argument& each) {
        return each.is_flag() && each.value.starts_with(prefix);
    });
    return found == arguments.end() ? "" : found->value.substr(prefix.size());
}

std::string Stage::option_value(std::string_view option) const {
    const auto found =
        std::find_if(arguments.rbegin(), arguments.rend(), [&](const Argument& each) { return each.option == option; });
    return found == arguments.rend() ? "" : found->value;
}

}  // namespace cudac::plan
