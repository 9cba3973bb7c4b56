#include "os/host.hpp"

#include "os/environment.hpp"
#include "os/signals.hpp"
#include "os/windows/win32.hpp"
#include "support/shell.hpp"

namespace cudac::os {

const Host& host() {
    static constexpr Host facts{.platform = "win32",
                                .name = "Windows",
                                .path_separators = "/\\",
                                .has_drives = true,
                                .list_separator = ";",
                                .program_suffix = ".exe",
                                .temporary_variable = "TMP",
                                .toolkit_places =
                                    "$CONDA_PREFIX/Library;$CONDA_PREFIX/Lib/site-packages/nvidia/cu1*;$VIRTUAL_ENV/"
                                    "Lib/site-packages/nvidia/cu1*;"
                                    "$PROGRAMFILES/NVIDIA GPU Computing Toolkit/CUDA/v*",
                                .longest_command = 32766};
    return facts;
}

/// The C library's arguments are in the local code page, which lacks most characters.
Words start_program(int /*count*/, char** /*arguments*/) {
    catch_signals();
    int count = 0;
    wchar_t** wide = CommandLineToArgvW(GetCommandLineW(), &count);
    Words arguments;
    for (int i = 0; i < count; ++i) arguments.push_back(narrowed(wide[i]));
    LocalFree(static_cast<void*>(wide));
    return arguments;
}

std::string command_line(const Words& words) {
    Words quoted;
    for (const auto& word : words) {
        const bool is_plain = !word.empty() && !has_any_of(word, " \t\n\v\"&|<>^()");
        quoted.push_back(is_plain ? word
                                  : fmt::format("\"{}\"", backslash_before(shell::doubled_before_quotes(word), "\"")));
    }
    return join(quoted, " ");
}

std::string command_line_to_paste(const Words& words) {
    std::string line;
    for (const auto& word : words) {
        // cmd.exe takes \" for the end of the quotes, and expands a % even inside them.
        const bool needs_carets = has_any_of(word, "\"%");
        if (!line.empty()) line += ' ';
        for (const char c : command_line({word}))
            line += needs_carets && contains("\"%&|<>^()", c) ? fmt::format("^{}", c) : fmt::to_string(c);
    }
    return line;
}

std::optional<std::string> in_local_encoding(const std::string& text) {
    const auto wide = widened(text);
    auto bytes = narrowed(wide, CP_ACP);
    std::wstring back(bytes.size(), L'\0');
    const auto size = static_cast<int>(bytes.size());
    back.resize(MultiByteToWideChar(CP_ACP, 0, bytes.data(), size, back.data(), size));
    return back == wide ? std::optional(std::move(bytes)) : std::nullopt;
}

/// Names are put in upper case, since Windows does not tell Path from PATH.
Environment Environment::current() {
    Environment environment;
    wchar_t* block = GetEnvironmentStringsW();
    for (std::wstring_view entry = block; !entry.empty(); entry = entry.data() + entry.size() + 1) {
        // Each drive's working directory has a name that starts with '='.
        const auto equals = entry.find(L'=', 1);
        if (equals == std::wstring_view::npos) continue;
        std::wstring name(entry.substr(0, equals));
        CharUpperW(name.data());
        environment.variables.emplace(narrowed(name), narrowed(entry.substr(equals + 1)));
    }
    FreeEnvironmentStringsW(block);
    // A directory in PATH may stand in quotes, and an empty one does not mean the working directory.
    std::erase(environment.variables["PATH"], '"');
    environment.variables["PATH"] = join(environment.list("PATH"), ";");
    return environment;
}

std::string Environment::home() const { return find("USERPROFILE").value_or("C:/"); }

std::string own_executable() {
    return narrowed(text_from([](wchar_t* text, DWORD size) { return GetModuleFileNameW(nullptr, text, size); }));
}

}  // namespace cudac::os
