// print_key FILE...: prints the digest that `ignore_lines` makes of these files, or nothing if it makes none.
// The mutation test uses it to compare keys without building.
#include "os/io.hpp"
#include "passes/ignore_lines.hpp"

int main(int count, char** arguments) {
    using namespace cudac;
    const auto digest = passes::digest_ignoring_lines({arguments + 1, arguments + count});
    return os::print(os::Stream::out, digest ? digest->hex() : "") ? 0 : 1;
}
