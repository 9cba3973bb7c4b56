#include "flags/options.hpp"

namespace cudac::flags {
namespace {

/// -Dx, -Idir, -lm, -O3 and -t4. -Os and -march are the host compiler's.
const OptionSpec* find_option_glued_to_value(std::string_view word) {
    const bool takes_text = contains("DUILl", word[1]);
    const bool takes_number = contains("Omt", word[1]) && to_number(word.substr(2));
    return takes_text || takes_number ? find_option(word.substr(0, 2)) : nullptr;
}

}  // namespace

const OptionSpec* find_option(std::string_view word) {
    const bool is_long = word.starts_with("--");
    word.remove_prefix(is_long ? 2 : 1);
    for (const auto& option : option_table()) {
        if (word == (is_long ? option.name : option.short_name)) return &option;
    }
    return nullptr;
}

bool Item::lacks_value() const { return option != nullptr && option->arity != Arity::none && value.empty(); }

Item take_item(std::span<const std::string>& words) {
    const std::string& word = words.front();
    words = words.subspan(1);
    Item result{.option = nullptr, .value = "", .spelling = {word}};
    if (word.size() < 2 || word[0] != '-') return result;

    const auto equals = word.find('=');
    if (const auto* option = find_option(std::string_view(word).substr(0, equals))) {
        if (equals != std::string::npos) {
            if (option->arity == Arity::none) return result;
            result.value = word.substr(equals + 1);
        } else if (option->arity != Arity::none && !words.empty()) {
            result.value = words.front();
            result.spelling.push_back(words.front());
            words = words.subspan(1);
        }
        result.option = option;
    } else if (const auto* glued = find_option_glued_to_value(word)) {
        result.option = glued;
        result.value = word.substr(2);
    }
    return result;
}

Items read_items(const Words& words) {
    Items items;
    for (std::span<const std::string> rest = words; !rest.empty();) items.push_back(take_item(rest));
    return items;
}

Item item(const std::string& word) { return read_items({word}).front(); }

Item item(const std::string& option, const std::string& value) { return {find_option(option), value, {option, value}}; }

Item input_item(const std::string& file) { return {nullptr, "", {file.starts_with('-') ? "./" + file : file}}; }

Words spelling(const Items& items) {
    Words words;
    for (const auto& each : items) append(words, each.spelling);
    return words;
}

const Item* find_item(const Items& items, std::string_view name) {
    const auto found = std::find_if(items.rbegin(), items.rend(), [&](const Item& each) { return each.is(name); });
    return found == items.rend() ? nullptr : &*found;
}

bool has_role(const Items& items, Role role) {
    return std::any_of(items.begin(), items.end(), [&](const Item& each) { return each.has_role(role); });
}

}  // namespace cudac::flags
