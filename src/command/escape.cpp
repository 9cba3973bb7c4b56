#include "command/escape.hpp"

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

void require_harmless(const flags::Item& item) {
    if (item.has_role(flags::Role::architecture) || item.is("dependency-output") || item.is("dependency-target-name"))
        return;
    // nvcc puts the host compiler's directory in quotes, and most other values in none.
    const bool live =
        item.is("compiler-bindir")
            ? is_live_in_quotes(item.value) || has_any_of(item.value.substr(item.value.rfind('/') + 1), "' ;&|<>()*?")
            : has_any_of(item.value, "$`\\'\n;&|<>()*?");
    if (live) {
        throw UsageError(concat("nvcc would hand the value of ", item.option->short_name, ", ", quoted_text(item.value),
                                ", to a shell as it stands; use a name without shell characters"));
    }
}

class Escaper {
  public:
    Escaper(const flags::Groups& groups, const Platform& platform)
        : groups_(groups), platform_(platform), host_(groups.host) {
        for (const auto& item : groups.nvcc) {
            if (platform.uses_posix_shell && !host_spelling(item).empty() && is_awkward_path(item.value)) {
                add_once(rerouted_, std::string(item.option->name));
            }
        }
    }

    Words arguments() {
        for (const auto& item : groups_.nvcc) add_option(item);
        Words linker;
        for (const auto& words : groups_.linker) add_linker_words(words, linker);
        if (!host_.empty()) append(arguments_, {"-Xcompiler", host_list(host_, platform_)});
        append(arguments_, linker);
        return arguments_;
    }

  private:
    void add_option(const flags::Item& item) {
        const auto prefix = std::string(host_spelling(item));
        if (has(rerouted_, item.option->name)) {
            // All of one kind go the same way, which keeps their order.
            append(host_, prefix.size() == 2 ? Words{prefix + item.value} : Words{prefix, item.value});
        } else if (item.is("define-macro") || item.is("undefine-macro")) {
            const auto for_shell = platform_.uses_posix_shell ? backslash_before(item.value, "\\$`") : item.value;
            arguments_.push_back(concat('-', item.option->short_name, backslash_before(for_shell, cut_by_nvcc)));
        } else if (!platform_.uses_posix_shell && prefix.size() == 2) {
            arguments_.push_back(concat(prefix, '"', item.value, '"'));
        } else {
            if (platform_.uses_posix_shell && prefix.empty()) require_harmless(item);
            append(arguments_, item.spelling);
        }
    }

    void add_linker_words(const Words& words, Words& linker) {
        // nvcc escapes a $ for the linker itself, so $ORIGIN needs nothing.
        const auto is_plain = [](const std::string& word) {
            return !contains(word, ',') && shell::quote(replace_all(word, "$", "x"))[0] != '\'';
        };
        if (!platform_.uses_posix_shell || std::all_of(words.begin(), words.end(), is_plain)) {
            if (!words.empty()) append(linker, {"-Xlinker", join(words, ",")});
            return;
        }
        for (const auto& word : words) append(host_, {"-Xlinker", word});
    }

    const flags::Groups& groups_;
    const Platform& platform_;
    Words host_;
    Words rerouted_;
    Words arguments_;
};

}  // namespace

Words escaped_arguments(const flags::Groups& groups, const Platform& platform) {
    return Escaper(groups, platform).arguments();
}

std::string host_list(const Words& words, const Platform& platform) {
    Words escaped;
    for (const auto& word : words) {
        if (platform.uses_posix_shell) {
            escaped.push_back(backslash_before(shell::quote(word), cut_by_nvcc));
        } else {
            escaped.push_back(backslash_before(contains(word, ' ') ? concat('"', word, '"') : word, cut_by_nvcc));
        }
    }
    return join(escaped, ",");
}

bool is_live_in_quotes(std::string_view file) { return has_any_of(file, "$`\"\\\n"); }

}  // namespace cudac::command
