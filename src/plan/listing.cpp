#include "plan/listing.hpp"

#include <set>

#include "plan/argument.hpp"
#include "support/error.hpp"
#include "support/shell.hpp"

namespace cudac::plan {
namespace {

constexpr std::string_view depfile_command = "-- Filter Dependencies -- > ";
constexpr std::string_view temporary_mark = "tmpxft_";
// The length of a start such as "tmpxft_00000a55_00000000-".
constexpr std::size_t temporary_head = 25;

std::size_t name_length(std::string_view text) {
    return static_cast<std::size_t>(std::find_if_not(text.begin(), text.end(), is_word_character) - text.begin());
}

class ListSyntax : public shell::Syntax {
  public:
    ListSyntax(const Listing& listing, const toolkit::Ask& ask) : listing_(listing), ask_(ask) {}

    std::size_t read(std::string_view rest, bool in_quotes, std::string& word) override {
        if (in_quotes && rest.starts_with("$CICC_PATH/") && listing_.variables.contains("CICC_PATH")) {
            word += listing_.variables.at("CICC_PATH");
            return rest.find('/');
        }
        if (const auto command = between(rest, "`", "`"); rest[0] == '`' && command.ends_with(" -print-prog-name=ar")) {
            word += trim(ask_(shell::split(command, this)).out);
            return command.size() + 2;
        }
        const bool is_live =
            contains("$`", rest[0]) ||
            (!in_quotes && (contains(";&|<>()*?[{", rest[0]) || (word.empty() && contains("#~", rest[0]))));
        if (is_live)
            throw NotUnderstood(fmt::format("the stage list holds shell syntax: {}", quoted_text(rest.substr(0, 40))));
        return 0;
    }

  private:
    const Listing& listing_;
    const toolkit::Ask& ask_;
};

void read_line(std::string_view line, Listing& listing, const toolkit::Ask& ask) {
    if (const auto length = name_length(line); length > 0 && line.substr(length).starts_with('=')) {
        listing.variables[std::string(line.substr(0, length))] = line.substr(length + 1);
    } else if (line.starts_with("rm ")) {
        listing.removed.emplace_back(line.substr(3));
    } else if (line.starts_with(depfile_command)) {
        listing.commands.push_back({{}, std::string(line.substr(depfile_command.size()))});
    } else if (!trim(line).empty()) {
        ListSyntax syntax(listing, ask);
        try {
            listing.commands.push_back({shell::split(line, &syntax)});
        } catch (const UsageError&) {
            throw NotUnderstood("a line of the stage list ends inside quotes");
        }
        if (listing.commands.back().argv.empty()) listing.commands.pop_back();
    }
}

struct Temporary {
    std::size_t start;
    std::size_t end;
    std::uint64_t number;
    std::string name;
};

std::optional<Temporary> find_temporary(const std::string& word) {
    auto start = word.find(temporary_mark);
    const auto folder = in_scratch(temporary_folder) + '/';
    // With a directory it is a file, and without one the name that an #include will use.
    if (start == std::string::npos || (start > 0 && !word.substr(0, start).ends_with(folder))) return std::nullopt;
    const auto underscore = word.find('_', start + temporary_head);
    const auto number = underscore == std::string::npos
                            ? std::nullopt
                            : to_number(word.substr(start + temporary_head, underscore - start - temporary_head));
    if (!number)
        throw NotUnderstood(fmt::format("the stage list names an unknown temporary file: {}", quoted_text(word)));
    const auto end = word.size() - (word.ends_with('"') ? 1 : 0);
    return Temporary{start == 0 ? 0 : start - temporary_folder.size() - 1, end, *number,
                     word.substr(underscore + 1, end - underscore - 1)};
}

void give_stable_names(Listing& listing) {
    std::vector<std::pair<std::string*, Temporary>> uses;
    std::map<std::string, std::set<std::uint64_t>> numbers;
    const auto collect = [&](Words& words) {
        for (auto& word : words) {
            if (const auto found = find_temporary(word)) {
                numbers[found->name].insert(found->number);
                uses.emplace_back(&word, *found);
            }
        }
    };
    for (auto& command : listing.commands) collect(command.argv);
    collect(listing.removed);
    for (auto& [word, file] : uses) {
        // Sources in different directories may share a stem. Tools make symbols of names, so none starts with a digit.
        const auto& same_name = numbers[file.name];
        const auto rank = std::distance(same_name.begin(), same_name.find(file.number));
        const auto prefix = rank > 0 ? fmt::format("other{}_", rank) : is_digit(file.name[0]) ? "_" : "";
        word->replace(file.start, file.end - file.start, prefix + file.name);
    }
}

}  // namespace

Listing read_listing(std::string_view text, const toolkit::Ask& ask) {
    Listing listing;
    while (!text.empty()) {
        const auto line = take_line(text);
        if (line.starts_with("#$ ")) {
            read_line(line.substr(3), listing, ask);
        } else if (listing.commands.empty() || line.starts_with("nvcc ")) {
            listing.warnings += fmt::format("{}\n", line);
        } else {
            throw NotUnderstood(fmt::format("the stage list holds an unknown line: {}", quoted_text(line)));
        }
    }
    give_stable_names(listing);
    return listing;
}

Refusal read_refusal(std::string_view text) {
    Refusal refusal;
    for (const auto& line : split(text, "\n")) {
        if (!line.starts_with("#$ ")) refusal.messages += line + '\n';
    }
    refusal.is_about_flags = !contains(refusal.messages, "host compiler");
    return refusal;
}

}  // namespace cudac::plan
