#include "config/keys.hpp"
#include "manual/manual.hpp"
#include "support/shell.hpp"

namespace cudac::manual {
namespace {

/// Empty where the value is a path, or any text.
std::string candidates_for(const cli::OptionHelp& option) {
    auto words = option.choices;
    if (option.value == "KEY") words = {"set", "unset"};
    if (option.value == "KEY" || has(option.names, "--set")) {
        for (const auto& key : config::key_table()) words.emplace_back(key.name);
    }
    return join(words, " ");
}

}  // namespace

std::string bash_completion(const Commands& commands) {
    Words names;
    std::string values;
    std::string options;
    std::string positionals;
    const auto rule = [](const std::string& pattern, const std::string& words) {
        return fmt::format("    {}) words='{}' ;;\n", pattern, words);
    };
    for (const auto& command : commands) {
        names.push_back(command.name);
        Words spellings;
        for (const auto& option : command.options) {
            append(spellings, option.names);
            if (option.names.empty()) positionals += rule(command.name + ":*", candidates_for(option));
            for (const auto& name : option.value.empty() ? Words() : option.names)
                values += rule(fmt::format("{}:{}:*", command.name, name), candidates_for(option));
        }
        options += rule(command.name + ":*:-*", join(spellings, " "));
    }
    return fmt::format(
        "_cudac() {{\n    local words=\n    case ${{COMP_WORDS[1]}}:$3:$2 in\n{}{}{}    esac\n    ((COMP_CWORD > 1)) "
        "|| words='{} --help --version'\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}}\ncomplete "
        "-o default -F _cudac cudac\n",
        values, options, positionals, join(names, " "));
}

std::string zsh_completion(const Commands& commands) {
    Words names;
    std::string cases;
    for (const auto& command : commands) {
        names.push_back(fmt::format("{}:{}", command.name, command.help));
        Words specifications;
        std::string positional = "*:file:_files";
        for (const auto& option : command.options) {
            const auto words = candidates_for(option);
            const auto value =
                fmt::format(":{}:{}", option.value, words.empty() ? "_files" : fmt::format("({})", words));
            if (option.names.empty() && !words.empty()) positional = value;
            for (const auto& name : option.names)
                specifications.push_back(fmt::format("*{}[{}]{}", name, backslash_before(option.help, "[]:"),
                                                     option.value.empty() ? "" : value));
        }
        specifications.push_back(positional);
        cases += fmt::format("{}) _arguments {} ;;\n", command.name, shell::command_line(specifications));
    }
    return fmt::format(
        "#compdef cudac\nif ((CURRENT == 2)); then\n    local -a names=({})\n    _describe command names\n    "
        "return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in\n{}esac\n",
        shell::command_line(names), cases);
}

std::string fish_completion(const Commands& commands) {
    std::string text;
    for (const auto& command : commands) {
        text += shell::command_line({"complete", "-c", "cudac", "-f", "-n", "__fish_use_subcommand", "-a", command.name,
                                     "-d", command.help}) +
                '\n';
        for (const auto& option : command.options) {
            const auto words = candidates_for(option);
            if (option.names.empty() && words.empty()) continue;
            Words line{"complete", "-c",       "cudac", "-n", "__fish_seen_subcommand_from " + command.name,
                       "-d",       option.help};
            for (const auto& name : option.names)
                append(line, name.starts_with("--") ? Words{"-l", name.substr(2)} : Words{"-s", name.substr(1)});
            if (!option.names.empty() && !option.value.empty()) line.emplace_back("-r");
            if (!words.empty()) append(line, {"-f", "-a", words});
            text += shell::command_line(line) + '\n';
        }
    }
    return text;
}

}  // namespace cudac::manual
