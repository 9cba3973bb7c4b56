#include "manual/manual.hpp"
#include "os/io.hpp"

/// Writes the files into the working directory, under the names that they are installed by.
int main() {
    using namespace cudac;
    const auto commands = cli::describe_commands();
    os::write_file("cudac.1", manual::man_page(commands));
    os::write_file("cudac.bash", manual::bash_completion(commands));
    os::write_file("_cudac", manual::zsh_completion(commands));
    os::write_file("cudac.fish", manual::fish_completion(commands));
}
