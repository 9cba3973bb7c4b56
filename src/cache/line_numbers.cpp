#include "cache/line_numbers.hpp"

#include "os/hasher.hpp"
#include "os/io.hpp"

namespace cudac::cache {
namespace {

bool starts_raw_string(std::string_view line) {
    constexpr std::size_t longest_delimiter = 16;
    for (auto at = line.find("R\""); at != std::string_view::npos; at = line.find("R\"", at + 1)) {
        const auto after = line.substr(at + 2, longest_delimiter + 1);
        const auto end = after.find_first_of("( )\\");
        if (end != std::string_view::npos && after[end] == '(') return true;
    }
    return false;
}

/// From glibc 2.38 on, assert calls __builtin_LINE. Only in a default argument or a member's initialiser does that
/// give some other place's line.
bool asks_only_its_own_line(std::string_view line) {
    for (auto at = line.find("__builtin_LINE"); at != std::string_view::npos;
         at = line.find("__builtin_LINE", at + 1)) {
        const auto before = line.substr(0, at);
        const auto call = before.rfind("__assert_fail(");
        if (call == std::string_view::npos || !before.ends_with("__builtin_FILE(), ")) return false;
        if (contains(before.substr(0, call).substr(before.find_last_of(";{}", call) + 1), " = ")) return false;
    }
    return true;
}

class LineBlindHasher {
  public:
    void read(std::string_view line) {
        ++line_number_;
        if (skipped_depth_ > 0) {
            skip(line);
        } else if (line == "#if 0") {
            skipped_depth_ = 1;
        } else if (line.starts_with("# ") && line.size() > 2 && is_digit(line[2])) {
            line_number_ = leading_number(line.substr(2)) - 1;
            // The file stays, since it says whether the code is a system header's, where less is an error.
            if (const auto quote = line.find('"'); quote != std::string_view::npos) next_file_ = line.substr(quote);
        } else if (!trim(line).empty()) {
            keep(line);
        }
    }

    [[nodiscard]] std::optional<Digest> digest() const {
        return is_safe_ && skipped_depth_ == 0 ? std::optional(hasher_.digest()) : std::nullopt;
    }

  private:
    void skip(std::string_view line) {
        if (line.starts_with("#if")) ++skipped_depth_;
        if (line.starts_with("#endif")) --skipped_depth_;
        if (line.starts_with("#el") || starts_raw_string(line)) is_safe_ = false;
    }

    void keep(std::string_view line) {
        if (contains_any(line, {"__builtin_COLUMN", "__builtin_source_location", "__LINE__"}) ||
            starts_raw_string(line) || line.ends_with('\\')) {
            is_safe_ = false;
        }
        if (contains(line, "__builtin_LINE")) {
            is_safe_ = is_safe_ && asks_only_its_own_line(line);
            hasher_.add(fmt::to_string(line_number_));
        }
        if (next_file_ != file_) hasher_.add(file_ = next_file_);
        hasher_.update(line);
        hasher_.update("\n");
    }

    os::Hasher hasher_;
    std::uint64_t line_number_ = 0;
    unsigned skipped_depth_ = 0;
    std::string file_;
    std::string next_file_;
    bool is_safe_ = true;
};

}  // namespace

std::optional<Digest> digest_ignoring_lines(const std::string& file) {
    LineBlindHasher hasher;
    os::read_lines(file, [&](std::string_view line) { hasher.read(line); });
    return hasher.digest();
}

bool records_lines(const std::string& assembly_file) {
    bool found = false;
    os::read_lines(assembly_file, [&](std::string_view line) {
        // gcc marks inline assembly with its line, which the assembler's messages then name.
        const bool is_marker = line.size() > 2 && line.starts_with("# ") && is_digit(line[2]);
        found = found || is_marker || contains_any(line, {"san_", "__gcov", ".debug_"});
    });
    return found;
}

}  // namespace cudac::cache
