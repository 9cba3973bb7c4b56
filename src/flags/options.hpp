// The one table of nvcc's options, and reading a command line by it. Names match exactly, never by prefix.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/text.hpp"

namespace cudac::flags {

enum class Arity : std::uint8_t {
    none,
    one,   ///< Given twice, nvcc warns and takes the last.
    list,  ///< May be repeated.
};

enum class Role : std::uint8_t {
    plain,
    phase,         ///< Says what kind of file to make.
    preprocess,    ///< Stops after preprocessing.
    query,         ///< Compiles nothing.
    own_files,     ///< Asks for nvcc's intermediate files, or its log.
    architecture,  ///< Names the targets.
    scheduling,    ///< Changes how nvcc runs its stages, and not what they make.
};

struct OptionSpec {
    std::string_view name;        ///< After two dashes.
    std::string_view short_name;  ///< After one.
    Arity arity = Arity::none;
    Role role = Role::plain;
};

std::span<const OptionSpec> option_table();
/// By its name with the dashes; null if nvcc has no such option.
const OptionSpec* find_option(std::string_view word);

/// One option with its value, or one word that is none of nvcc's options.
struct Item {
    const OptionSpec* option = nullptr;
    std::string value;
    Words spelling;

    /// By long name.
    [[nodiscard]] bool is(std::string_view name) const { return option != nullptr && option->name == name; }
    [[nodiscard]] bool has_role(Role role) const { return option != nullptr && option->role == role; }
    [[nodiscard]] bool lacks_value() const;
};

using Items = std::vector<Item>;

/// Reads the item at the front, and removes its words.
Item take_item(std::span<const std::string>& words);
Items read_items(const Words& words);
/// The item that one word spells.
Item item(const std::string& word);
/// An option, given its short name with the dash, and its value as a word of its own.
Item item(const std::string& option, const std::string& value);
/// An input file.
Item input_item(const std::string& file);
Words spelling(const Items& items);

/// The last such option; null if there is none.
const Item* find_item(const Items& items, std::string_view name);
bool has_role(const Items& items, Role role);

}  // namespace cudac::flags
