#include "cli/direct_flags.hpp"

#include "command/compose.hpp"
#include "flags/groups.hpp"
#include "os/path.hpp"

namespace cudac::cli {

bool take_compiler_flag(std::span<const std::string>& words, Request& request,
                        const std::function<bool(const std::string&)>& is_own) {
    const auto& word = words.front();
    // Among linker flags, a library's place may count.
    const bool follows_linker_flag = std::ranges::any_of(request.flag_words, [](const auto& each) {
        return starts_with_any(each, {"-Wl,", "-Xlinker", "--linker-options"});
    });
    if (word.size() < 2 || word[0] != '-') {
        if (!follows_linker_flag || !ends_with_any(word, {".a", ".so"})) return false;
    } else if (const auto name = word.substr(0, word.find('=')); is_own(name)) {
        return false;
    } else if (flags::find_option(name) == nullptr) {
        // An unknown long option is more likely a slip for one of cudac's than the host compiler's.
        const bool is_own_form =
            word[1] == '-' ? !is_one_of(name, {"--param", "--sysroot", "--coverage"}) : is_own(word.substr(0, 2));
        if (is_own_form) return false;
    }
    const auto flag = flags::take_flag(words);
    if (const auto item = flags::read_items(flag).front(); item.is("output-file"))
        request.output = item.value;
    else
        append(request.flag_words, flag);
    return true;
}

std::optional<Kind> kind_asked_for(const Request& request) {
    std::optional<Kind> kind;
    for (const auto& item : flags::read_items(request.flag_words)) {
        if (item.has_role(flags::Role::phase) && (!kind || !item.is("link"))) kind = command::kind_of_phase(item);
    }
    if (kind || request.flag_words.empty() || request.output.empty() || request.python) return kind;
    return names_shared_library(request.output) ? Kind::shared : Kind::executable;
}

Words without_steps(const Words& flags) {
    Words kept;
    for (const auto& item : flags::read_items(flags))
        append(kept, item.is("device-c")                 ? Words{"-rdc=true"}
                     : item.has_role(flags::Role::phase) ? Words()
                                                         : item.spelling);
    return kept;
}

bool names_shared_library(const std::string& output) {
    return contains(path::name(output), ".so.") || ends_with_any(output, {".so", ".dll", ".pyd", ".dylib"});
}

}  // namespace cudac::cli
