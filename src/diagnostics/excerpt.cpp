#include "diagnostics/excerpt.hpp"

#include "os/io.hpp"

namespace cudac::diagnostics {

std::string numbered_excerpt(const Diagnostic& diagnostic) {
    constexpr unsigned around = 3;
    constexpr std::size_t longest_line = 200;
    const os::MappedFile file(diagnostic.file);
    std::string excerpt;
    auto rest = file.bytes();
    for (unsigned number = 1; diagnostic.line > 0 && !rest.empty() && number <= diagnostic.line + around; ++number) {
        const auto line = take_line(rest);
        if (number + around < diagnostic.line) continue;
        auto label = std::to_string(number);
        label.insert(0, std::max<std::size_t>(label.size(), 5) - label.size(), ' ');
        excerpt += fmt::format("{}{} | {}\n", number == diagnostic.line ? '>' : ' ', label,
                               line.substr(0, std::min(line.find('\r'), longest_line)));
    }
    return excerpt;
}

}  // namespace cudac::diagnostics
