#include "command/options_files.hpp"

#include <utility>

#include "flags/options.hpp"

namespace cudac::command {
namespace {

/// nvcc.exe 13.0 drops a file's quotes before it cuts at commas, and keeps \" only in a macro.
std::optional<std::string> line_for(const flags::Item& item) {
    std::string line;
    for (const auto& word : item.spelling) {
        const bool is_quoted_path = starts_with_any(word, {"-I\"", "-L\""}) && !contains(word, ',');
        const auto bare = starts_with_any(word, {"-D", "-U"}) ? replace_all(word, "\\\"", "") : word;
        if (!is_quoted_path && (word.empty() || has_any_of(bare, "\"\r\n") || word.ends_with('\\')))
            return std::nullopt;
        line += fmt::format("{}{}", line.empty() ? "" : " ", is_quoted_path ? word : fmt::format("\"{}\"", word));
    }
    return line + '\n';
}

}  // namespace

Words with_options_files(const Words& argv, const Encode& encode, const WriteFile& write) {
    Words shorter{argv.at(0)};
    std::string lines;
    const auto close_file = [&] {
        if (!lines.empty()) append(shorter, {"--options-file", write(std::exchange(lines, ""))});
    };
    for (const auto& item : flags::read_items({argv.begin() + 1, argv.end()})) {
        const auto line = line_for(item);
        if (const auto bytes = line ? encode(*line) : std::nullopt) {
            lines += *bytes;
        } else {
            close_file();
            append(shorter, item.spelling);
        }
    }
    close_file();
    return shorter;
}

}  // namespace cudac::command
