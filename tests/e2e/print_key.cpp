// print_key SHORTCUT FILE...: prints the digest that a shortcut makes of these files, or nothing if it makes none.
// The mutation test uses it to compare keys without building.
#include "os/io.hpp"
#include "shortcuts/ignore_lines.hpp"
#include "shortcuts/optimiser_cutoff.hpp"

int main(int count, char** arguments) {
    using namespace cudac;
    if (count < 3) return 2;
    const Words files(arguments + 2, arguments + count);
    const auto digest = std::string_view(arguments[1]) == "ignore_lines" ? shortcuts::digest_ignoring_lines(files)
                                                                         : shortcuts::digest_of_front_end(files);
    return os::print(os::Stream::out, digest ? digest->hex() : "") ? 0 : 1;
}
