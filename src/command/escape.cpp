#include "command/escape.hpp"

#include <utility>

#include "support/error.hpp"
#include "support/shell.hpp"

namespace cudac::command {
namespace {

constexpr std::string_view cut_by_nvcc = "\\,\"";

/// What goes before a path when it travels as a host flag; empty for options that take no path.
std::string_view host_spelling(const flags::Item& item) {
    if (item.is("include-path")) return "-I";
    if (item.is("library-path")) return "-L";
    if (item.is("system-include")) return "-isystem";
    return item.is("pre-include") ? "-include" : "";
}

bool is_awkward_path(std::string_view path) { return has_any_of(path, ",\"'\\`$\n"); }

bool is_macro(const flags::Item& item) { return item.is("define-macro") || item.is("undefine-macro"); }

flags::Item macro_argument(const flags::Item& item, std::string_view for_shell) {
    const auto value = backslash_before(for_shell, cut_by_nvcc);
    return {item.option, value, {fmt::format("-{}{}", item.option->short_name, value)}};
}

void require_harmless(const flags::Item& item, const Platform& platform) {
    if (item.has_role(flags::Role::architecture) || item.is("dependency-output") || item.is("dependency-target-name"))
        return;
    // nvcc puts the host compiler's directory in quotes, and most other values in none.
    const auto name = item.value.substr(item.value.find_last_of("/\\") + 1);
    const bool live = item.is("compiler-bindir") ? has_any_of(item.value, platform.live_in_quotes) ||
                                                       has_any_of(name, platform.live_unquoted) ||
                                                       (platform.shell == flags::Shell::posix && contains(name, ' '))
                                                 : has_any_of(item.value, platform.live_unquoted);
    if (live) {
        throw UsageError(fmt::format(
            "nvcc would hand the value of {}, {}, to a shell as it stands; use a name without shell characters",
            item.option->short_name, quoted_text(item.value)));
    }
}

flags::Items arguments_for_sh(const flags::Groups& groups, const Platform& platform) {
    // All paths of one kind go the same way, which keeps their order.
    Words rerouted;
    for (const auto& item : groups.nvcc) {
        if (!host_spelling(item).empty() && is_awkward_path(item.value))
            add_once(rerouted, std::string(item.option->name));
    }
    flags::Items arguments;
    Words host = groups.host;
    for (const auto& item : groups.nvcc) {
        const auto prefix = std::string(host_spelling(item));
        if (has(rerouted, item.option->name)) {
            append(host, prefix.size() == 2 ? Words{prefix + item.value} : Words{prefix, item.value});
        } else if (is_macro(item)) {
            arguments.push_back(macro_argument(item, backslash_before(item.value, "\\$`")));
        } else {
            if (prefix.empty()) require_harmless(item, platform);
            arguments.push_back(item);
        }
    }
    // nvcc escapes a $ for the linker itself, so $ORIGIN needs nothing.
    const auto is_plain = [](const std::string& word) {
        return !contains(word, ',') && shell::quote(replace_all(word, "$", "x"))[0] != '\'';
    };
    flags::Items linker;
    for (const auto& words : groups.linker) {
        if (std::all_of(words.begin(), words.end(), is_plain)) {
            if (!words.empty()) linker.push_back(flags::item("-Xlinker", join(words, ",")));
            continue;
        }
        for (const auto& word : words) append(host, {"-Xlinker", word});
    }
    append(arguments, host_arguments(host, platform));
    append(arguments, linker);
    return arguments;
}

/// nvcc.exe 13.0 passes quotes and backslashes on to MSVC as they are, but takes any \" for a plain quote.
std::string quoted_for_msvc(std::string_view word) {
    if (!has_any_of(word, " \t,\"")) return std::string(word);
    const auto end = word.find_last_not_of('\\') + 1;
    return fmt::format("\"{}\"{}", backslash_before(shell::doubled_before_quotes(word.substr(0, end)), "\""),
                       word.substr(end));
}

flags::Items arguments_for_cmd(const flags::Groups& groups, const Platform& platform) {
    flags::Items arguments;
    for (const auto& item : groups.nvcc) {
        if (is_macro(item)) {
            arguments.push_back(macro_argument(item, shell::doubled_before_quotes(item.value)));
        } else if (const auto prefix = host_spelling(item); !prefix.empty()) {
            auto path = item.value;
            if (path.ends_with('\\')) path.back() = '/';
            if (contains(path, '"'))
                throw UsageError(fmt::format("a Windows path holds no quote, and {} does", quoted_text(path)));
            const auto quoted = fmt::format("\"{}\"", path);
            arguments.push_back(prefix.size() == 2
                                    ? flags::Item{item.option, quoted, {fmt::format("{}{}", prefix, quoted)}}
                                    : flags::item(std::string(prefix), contains(path, ',') ? quoted : path));
        } else {
            require_harmless(item, platform);
            arguments.push_back(item);
        }
    }
    append(arguments, host_arguments(groups.host, platform));
    for (auto words : groups.linker) {
        for (auto& word : words) word = quoted_for_msvc(word);
        if (!words.empty()) arguments.push_back(flags::item("-Xlinker", join(words, ",")));
    }
    return arguments;
}

}  // namespace

flags::Items escaped_arguments(const flags::Groups& groups, const Platform& platform) {
    return platform.shell == flags::Shell::posix ? arguments_for_sh(groups, platform)
                                                 : arguments_for_cmd(groups, platform);
}

flags::Items host_arguments(const Words& words, const Platform& platform) {
    // This is far below what any system allows one argument.
    constexpr std::size_t longest_list = 4000;
    flags::Items arguments;
    std::string list;
    for (const auto& word : words) {
        if (!list.empty()) list += ',';
        list += platform.shell == flags::Shell::posix ? backslash_before(shell::quote(word), cut_by_nvcc)
                                                      : quoted_for_msvc(word);
        if (list.size() > longest_list || &word == &words.back())
            arguments.push_back(flags::item("-Xcompiler", std::exchange(list, "")));
    }
    return arguments;
}

bool is_live_in_quotes(std::string_view file) { return has_any_of(file, find_platform("").live_in_quotes); }

}  // namespace cudac::command
