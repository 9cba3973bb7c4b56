#include "os/hasher.hpp"
#include "plan/line_marker.hpp"
#include "snapshot/cuts.hpp"
#include "snapshot/precompilable.hpp"

namespace cudac::snapshot {
namespace {

constexpr std::string_view diagnostic_pragma = "#pragma GCC diagnostic ";

/// Follows the generated host code line by line, to propose cuts. If it misjudges a place, the head has a hazard or
/// does not compile, and is not used.
class Nesting {
  public:
    /// False at a line that no head may hold.
    bool read(std::string_view line) {
        if (line.starts_with('#')) return read_directive(line);
        if (skipped_ == 0) read_code(line);
        return true;
    }

    [[nodiscard]] bool is_between_declarations() const {
        return brackets_ == 0 && conditions_ == 0 && !pragmas_.is_any_in_force() && (last_ == ';' || last_ == '}');
    }

  private:
    bool read_directive(std::string_view line) {
        if (line.starts_with("#if")) {
            ++conditions_;
            if (skipped_ > 0 || line == "#if 0") ++skipped_;
        } else if (line.starts_with("#endif")) {
            --conditions_;
            if (skipped_ > 0) --skipped_;
        } else if (skipped_ == 0 && line.starts_with("#pragma")) {
            return pragmas_.read(line);
        } else if (skipped_ == 0) {
            return plan::read_line_marker(line) || starts_with_any(line, {"#define ", "#undef ", "#include \"crt/"});
        }
        return !line.starts_with("#el");
    }

    void read_code(std::string_view line) {
        for (std::size_t i = 0; i < line.size(); ++i) {
            const char c = line[i];
            if (c == ' ') continue;
            last_ = c;
            if (c == '{' || c == '(') ++brackets_;
            if (c == '}' || c == ')') --brackets_;
            if (c != '"' && (c != '\'' || (i > 0 && is_digit(line[i - 1])))) continue;
            for (++i; i < line.size() && line[i] != c; ++i) i += line[i] == '\\' ? 1 : 0;
        }
    }

    int brackets_ = 0;
    int conditions_ = 0;
    int skipped_ = 0;
    Pragmas pragmas_;
    char last_ = ' ';
};

/// The lines that cudafe++ puts before the first header. Their markers name the source.
std::string_view preamble_of(std::string_view text) {
    for (auto rest = text; !rest.empty();) {
        const auto start = text.size() - rest.size();
        const auto marker = plan::read_line_marker(take_line(rest));
        if (marker && (marker->line != 1 || !is_one_of(marker->file, {"", "<built-in>", between(text, "\"", "\"")})))
            return text.substr(0, start);
    }
    return text;
}

std::string without_sources_name(std::string_view preamble) {
    return replace_all(preamble, fmt::format("# 1 \"{}\"", between(preamble, "\"", "\"")), "# 1 \"head.cu\"");
}

}  // namespace

std::vector<Cut> cuts_of_host_code(std::string_view text) {
    constexpr std::size_t least_step = 64'000;
    constexpr std::size_t steps_in_head = 24;
    auto rest = text;
    const auto source = plan::read_line_marker(take_line(rest));
    if (!source) return {};
    const auto preamble = preamble_of(text);
    std::vector<Cut> cuts;
    Nesting nesting;
    std::size_t last_place = 0;
    for (std::size_t next = least_step; !rest.empty();) {
        const auto start = text.size() - rest.size();
        const auto line = take_line(rest);
        if (const auto marker = plan::read_line_marker(line); marker && !marker->file.empty()) {
            if (start < preamble.size()) continue;
            if (nesting.is_between_declarations()) last_place = start;
            if (marker->file == source->file) break;
            if (last_place < next) continue;
            cuts.push_back({start, start});
            next = start + std::max(least_step, start / steps_in_head);
        } else if (!nesting.read(line)) {
            break;
        }
    }
    if (!cuts.empty() && last_place > cuts.back().offset) cuts.push_back({last_place, last_place});
    add_digests(cuts, text, preamble.size());
    for (auto& cut : cuts) cut.digest = os::Hasher().add(without_sources_name(preamble)).add(cut.digest).digest();
    return cuts;
}

std::string host_head(std::string_view text, const Cut& cut) {
    const auto preamble = preamble_of(text);
    return without_sources_name(preamble).append(text.substr(0, cut.offset).substr(preamble.size()));
}

std::string host_tail(std::string_view text, const Cut& cut) {
    // Before version 15, gcc keeps these pragmas out of a precompiled header.
    std::string tail = "#if __GNUC__ < 15\n";
    const auto head = text.substr(0, cut.offset);
    int skipped = 0;
    for (auto at = head.find("\n#"); at != std::string_view::npos; at = head.find("\n#", at + 1)) {
        if (head[at + 2] == ' ') continue;
        auto rest = head.substr(at + 1);
        const auto line = take_line(rest);
        if (skipped > 0 ? line.starts_with("#if") : line == "#if 0") ++skipped;
        if (skipped > 0 && line.starts_with("#endif")) --skipped;
        if (skipped == 0 && line.starts_with(diagnostic_pragma)) tail.append(line) += '\n';
    }
    return tail.append("#endif\n").append(text.substr(cut.offset));
}

}  // namespace cudac::snapshot
