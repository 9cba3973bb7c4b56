#include "os/host.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <unistd.h>

#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/signals.hpp"
#include "support/shell.hpp"

namespace cudac::os {

const Host& host() {
    static constexpr Host facts{.platform = "linux",
                                .name = "Linux",
                                .path_separators = "/",
                                .list_separator = ":",
                                .program_suffix = "",
                                .can_trace = true,
                                .temporary_variable = "TMPDIR",
                                .toolkit_places =
                                    "$CONDA_PREFIX;$CONDA_PREFIX/lib/python*/site-packages/nvidia/cu1*;"
                                    "$VIRTUAL_ENV;$VIRTUAL_ENV/lib/python*/site-packages/nvidia/cu1*;"
                                    "$0/lib/python*/site-packages/nvidia/cu1*;"
                                    "/usr/local/cuda;/opt/cuda;/usr/local/cuda-*;/usr/lib/cuda",
                                // No limit: arguments that fitted on cudac's command line are taken to fit on nvcc's.
                                .longest_command = std::string::npos};
    return facts;
}

Words start_program(int count, char** arguments) {
    // No file of ours must take the number of a stream that is closed.
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; ++number) {
        if (::fcntl(number, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
    }
    catch_signals();
    return {arguments, arguments + count};
}

std::string command_line(const Words& words) { return shell::command_line(words); }

std::string command_line_to_paste(const Words& words) { return command_line(words); }

std::optional<std::string> in_local_encoding(const std::string& text) { return text; }

Environment Environment::current() {
    Environment environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        const auto equals = text.find('=');
        if (equals != std::string_view::npos)
            environment.variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return environment;
}

std::string Environment::home() const {
    if (auto directory = get("HOME"); !directory.empty()) return directory;
    const passwd* user = getpwuid(geteuid());
    return user != nullptr ? user->pw_dir : "/";
}

std::string own_executable() {
    // The link holds a real path already. Once the program has been removed, only the link itself still leads to it.
    auto target = link_target("/proc/self/exe");
    return is_file(target) ? target : "/proc/self/exe";
}

}  // namespace cudac::os
