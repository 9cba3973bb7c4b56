#include "os/hasher.hpp"
#include "snapshot/cuts.hpp"

namespace cudac::snapshot {
namespace {

/// Calls `visit` with each of the leading lines that are `#include <...>`, and where it ends.
template <typename Visit>
void for_leading_includes(std::string_view text, const Visit& visit) {
    bool is_in_comment = false;
    for (auto rest = text; !rest.empty();) {
        const auto line = trim(take_line(rest));
        if (ends_with_any(line, {"\\", "?\?/"}) || contains(line, '\r')) return;
        if (is_in_comment || line.starts_with("/*")) {
            const auto end = line.find("*/", is_in_comment ? 0 : 2);
            is_in_comment = end == std::string_view::npos;
            if (!is_in_comment && end + 2 != line.size()) return;
        } else if (line.starts_with("#include <") && line.find('>') + 1 == line.size()) {
            visit(line, text.size() - rest.size());
        } else if (!line.empty() && !line.starts_with("//")) {
            return;
        }
    }
}

}  // namespace

std::vector<Cut> cuts_of_includes(std::string_view text) {
    std::vector<Cut> cuts;
    if (contains(text, "GCC dependency")) return cuts;
    os::Hasher hasher;
    for_leading_includes(text, [&](std::string_view line, std::size_t end) {
        cuts.push_back({end, end, hasher.add(line).digest()});
    });
    return cuts;
}

std::string includes_before(std::string_view text, const Cut& cut) {
    std::string head;
    for_leading_includes(text.substr(0, cut.offset),
                         [&](std::string_view line, std::size_t) { head.append(line) += '\n'; });
    return head;
}

std::string without_includes(std::string_view text, const Cut& cut) {
    std::string tail(text);
    for_leading_includes(text.substr(0, cut.offset), [&](std::string_view line, std::size_t) {
        std::fill_n(tail.begin() + (line.data() - text.data()), line.size(), ' ');
    });
    return tail;
}

std::string code_in(std::string_view preprocessed) {
    std::string code;
    code.reserve(preprocessed.size());
    while (!preprocessed.empty()) {
        const auto line = trim(take_line(preprocessed));
        if (!line.empty() && !line.starts_with("#pragma GCC pch_preprocess ")) code.append(line) += '\n';
    }
    return code;
}

}  // namespace cudac::snapshot
