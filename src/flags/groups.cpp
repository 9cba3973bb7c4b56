#include "flags/groups.hpp"

#include "support/error.hpp"
#include "support/shell.hpp"

namespace cudac::flags {
namespace {

using Rest = std::span<const std::string>;

bool is_host_option_with_value(std::string_view word) {
    return is_one_of(word, {"-iquote", "-idirafter", "-imacros", "-iprefix", "-isysroot", "--sysroot", "--param", "-B",
                            "-target", "-framework", "-Xassembler", "-Xpreprocessor", "-Xclang", "-mllvm"});
}

bool is_linker_option_with_value(std::string_view word) { return is_one_of(word, {"-u", "-z", "-T", "-rpath"}); }

bool names_nvcc_warnings(std::string_view kinds) {
    const auto names = split(kinds, ",");
    return !names.empty() && std::all_of(names.begin(), names.end(), [](const std::string& kind) {
        return is_one_of(kind, {"all-warnings", "cross-execution-space-call", "reorder", "default-stream-launch",
                                "missing-launch-bounds", "ext-lambda-captures-this", "deprecated-declarations"});
    });
}

/// -Werror and -O are spelled the same by nvcc and the host compiler; only their values tell whose they are.
bool belongs_to_host(const Item& item) {
    if (item.is("Werror")) return item.spelling[0].starts_with("-W") && !names_nvcc_warnings(item.value);
    if (item.is("optimize")) return item.spelling[0] == "-O" && !to_number(item.value);
    return false;
}

Words cut_forwarded_by_nvcc_exe(std::string_view value) {
    Words words(1);
    bool in_quotes = false;
    for (const char c : value) {
        if (c == '"' && words.back().ends_with('\\')) {
            words.back().back() = c;
        } else if (c == '"') {
            in_quotes = !in_quotes;
        } else if (in_quotes || !contains(", ", c)) {
            words.back() += c;
        } else {
            words.emplace_back();
        }
    }
    std::erase(words, "");
    return words;
}

/// What the tool would get of an -Xcompiler value: nvcc cuts at commas outside double quotes, then sh cuts again.
Words cut_forwarded(std::string_view value, Shell shell) {
    if (shell == Shell::cmd) return cut_forwarded_by_nvcc_exe(value);
    std::string text;
    bool in_quotes = false;
    for (std::size_t i = 0; i < value.size(); ++i) {
        if (value[i] == '\\' && i + 1 < value.size()) {
            text += value[++i];
        } else if (value[i] == '"') {
            in_quotes = !in_quotes;
        } else {
            text += value[i] == ',' && !in_quotes ? ' ' : value[i];
        }
    }
    return shell::split(text);
}

void add_nvcc(Groups& groups, const Item& added) {
    if (added.option->arity != Arity::list) {
        const auto same = std::find_if(groups.nvcc.begin(), groups.nvcc.end(),
                                       [&](const Item& old) { return old.option == added.option; });
        if (same != groups.nvcc.end()) groups.nvcc.erase(same);
    }
    groups.nvcc.push_back(added);
}

/// The host compiler gets a GNU dialect, and the device the standard that it extends.
void add_standard(Groups& groups, const std::string& value) {
    const auto plus = value.find("++");
    if (plus == std::string::npos || value.starts_with("gnu")) groups.host.push_back("-std=" + value);
    if (plus == std::string::npos) return;
    auto year = value.substr(plus + 2);
    for (const auto& [draft, final] : {std::pair{"98", "03"}, {"0x", "11"}, {"1y", "14"}, {"1z", "17"}, {"2a", "20"}}) {
        if (year == draft) year = final;
    }
    add_nvcc(groups, item("-std=c++" + year));
}

void add_option(Groups& groups, const Item& option, Shell shell) {
    if (option.lacks_value()) throw UsageError(fmt::format("the flag {} needs a value", option.spelling[0]));
    if (option.is("compiler-options")) {
        append(groups.host, cut_forwarded(option.value, shell));
    } else if (option.is("linker-options")) {
        groups.linker.push_back(cut_forwarded(option.value, shell));
    } else if (option.is("library")) {
        append(groups.libraries, split(option.value, ","));
    } else if (option.is("std") && !is_one_of(option.value, {"c++03", "c++11", "c++14", "c++17", "c++20"})) {
        add_standard(groups, option.value);
    } else {
        add_nvcc(groups, option);
    }
}

/// gcc refuses a slip within these families, but reads most other words as a letter with a value: -use_fastmath is
/// -u se_fastmath to it, and --fast-math is -ffast-math.
bool has_form_of_host_flag(std::string_view word) {
    return starts_with_any(word, {"-f",
                                  "-W",
                                  "-m",
                                  "-g",
                                  "-O",
                                  "-std=",
                                  "-stdlib=",
                                  "-static",
                                  "-shared-lib",
                                  "-nostd",
                                  "-nodefaultlibs",
                                  "-nostartfiles",
                                  "-pedantic",
                                  "--pedantic",
                                  "--param=",
                                  "--sysroot=",
                                  "--target=",
                                  "--gcc-toolchain=",
                                  "--gcc-install-dir=",
                                  "-specs=",
                                  "--specs=",
                                  "-rtlib=",
                                  "--rtlib=",
                                  "-unwindlib=",
                                  "-isystem",
                                  "-iquote",
                                  "-idirafter",
                                  "-isysroot",
                                  "-B/",
                                  "-B.",
                                  "-Qunused-arguments",
                                  "-save-temps"}) ||
           is_one_of(word, {"-ansi",
                            "-pipe",
                            "-pthread",
                            "-pthreads",
                            "-pie",
                            "-no-pie",
                            "-rdynamic",
                            "-s",
                            "-p",
                            "-H",
                            "-undef",
                            "-trigraphs",
                            "--coverage",
                            "-coverage",
                            "-no-canonical-prefixes",
                            "-integrated-as",
                            "-no-integrated-as",
                            "-bundle",
                            "-dynamiclib",
                            "-undefined"});
}

void add_other(Groups& groups, const std::string& word, Rest& rest) {
    const auto take_value = [&] {
        if (rest.empty()) throw UsageError(fmt::format("the flag {} needs a value", word));
        auto value = rest.front();
        rest = rest.subspan(1);
        return value;
    };
    if (word.starts_with("-Wl,")) {
        groups.linker.push_back(split(word.substr(4), ","));
    } else if (is_linker_option_with_value(word)) {
        groups.linker.push_back({word, take_value()});
    } else if (is_host_option_with_value(word)) {
        append(groups.host, {word, take_value()});
    } else if (word.starts_with('-') && word != "-" && word != "--") {
        if (!has_form_of_host_flag(word)) groups.unknown.push_back(word);
        groups.host.push_back(word);
    } else if (!word.empty()) {
        groups.stray.push_back(word);
    }
}

/// The linker applies these to the libraries that follow them, and not to those before.
bool is_positional(const std::string& word) {
    return ends_with_any(word, {"-as-needed", "-whole-archive", "-push-state", "-pop-state", "-start-group",
                                "-end-group", "-copy-dt-needed-entries"}) ||
           is_one_of(word,
                     {"-Bstatic", "-Bdynamic", "-static", "-dn", "-dy", "-non_shared", "-call_shared", "-(", "-)"});
}

bool has_positional_flag(const Groups& groups) {
    return std::any_of(groups.linker.begin(), groups.linker.end(),
                       [](const Words& words) { return std::any_of(words.begin(), words.end(), is_positional); });
}

bool is_library_file(const Item& item) {
    const auto& word = item.spelling[0];
    return item.option == nullptr && !word.starts_with('-') &&
           (ends_with_any(word, {".a", ".so"}) || contains(word, ".so."));
}

Groups sort_words(const Words& words, Shell shell, bool keeps_library_order) {
    Groups groups;
    for (Rest rest = words; !rest.empty();) {
        const Rest before = rest;
        const Item next = take_item(rest);
        if (keeps_library_order && next.is("library") && !next.lacks_value()) {
            for (const auto& name : split(next.value, ",")) {
                groups.linker.push_back({"-l" + name});
                groups.placed_libraries.push_back(name);
            }
        } else if (keeps_library_order && is_library_file(next) && has_positional_flag(groups)) {
            groups.linker.push_back(next.spelling);
            groups.placed_files.push_back(next.spelling[0]);
        } else if (next.option != nullptr && !belongs_to_host(next)) {
            add_option(groups, next, shell);
        } else {
            rest = before.subspan(1);
            add_other(groups, before.front(), rest);
        }
    }
    return groups;
}

}  // namespace

Groups sort_flags(const Words& words, Shell shell) {
    auto groups = sort_words(words, shell, false);
    // nvcc puts its libraries after all the linker's flags, so where the order counts they become such flags
    // themselves.
    return has_positional_flag(groups) ? sort_words(words, shell, true) : groups;
}

Words take_flag(Rest& words) {
    const Rest before = words;
    if (const auto next = take_item(words); next.option == nullptr || belongs_to_host(next)) {
        const bool has_value = is_host_option_with_value(before[0]) || is_linker_option_with_value(before[0]);
        words = before.subspan(has_value && before.size() > 1 ? 2 : 1);
    }
    return {before.begin(), words.begin()};
}

void add_flags(Groups& groups, const Groups& later) {
    if (has_role(later.nvcc, Role::architecture)) {
        std::erase_if(groups.nvcc, [](const Item& old) { return old.has_role(Role::architecture); });
    }
    for (const auto& option : later.nvcc) add_nvcc(groups, option);
    append(groups.host, later.host);
    append(groups.linker, later.linker);
    append(groups.libraries, later.libraries);
    append(groups.placed_libraries, later.placed_libraries);
    append(groups.placed_files, later.placed_files);
    append(groups.stray, later.stray);
    append(groups.unknown, later.unknown);
}

Words cut_setting(std::string_view text) {
    Words words(1);
    char quote = 0;
    for (const char c : text) {
        auto& word = words.back();
        if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
            const bool stays = word.starts_with("-D") && contains(word, '=') && (quote == 0 || contains(word, c));
            if (stays) word += c;
            quote = quote == 0 ? c : '\0';
        } else if (quote != 0 || !contains(white_space, c)) {
            word += c;
        } else if (!word.empty()) {
            words.emplace_back();
        }
    }
    if (quote != 0) throw UsageError(fmt::format("the quote {} is never closed", quote));
    if (words.back().empty()) words.pop_back();
    return words;
}

void refuse_unknown_flag(const std::string& word) {
    Words names;
    for (const auto& option : option_table())
        append(names, {fmt::format("--{}", option.name), fmt::format("-{}", option.short_name)});
    const auto meant = closest(word.substr(0, word.find('=')), names);
    throw UsageError(
        fmt::format("{} is no flag of nvcc{}, nor a known one of the host compiler. If it is the host compiler's, "
                    "write -Xcompiler before it",
                    quoted_text(word), meant.empty() ? "" : fmt::format(" (did you mean {}?)", meant)));
}

void refuse_stray_word(const std::string& word) {
    std::string advice = "Join an option and its value with '=', as in --machine=64, and quote a path with spaces";
    if (starts_with_any(word, {"\u2013", "\u2014", "\u2212"})) advice = "It starts with a typographic dash: type '-'";
    if (word.starts_with('@')) advice = "nvcc reads files of options with --options-file=FILE";
    throw UsageError(fmt::format("{} is not a flag. {}", quoted_text(word), advice));
}

}  // namespace cudac::flags
