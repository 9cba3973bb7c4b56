// Files in the format of .theanorc, which is that of Python's configparser, read more forgivingly.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "support/text.hpp"

namespace cudac::config {

struct RawValue {
    std::string text;
    std::string source;  ///< "FILE:LINE", or the variable or option.
    /// In a file, counted from 0.
    std::size_t first_line = 0;
    std::size_t last_line = 0;
};

using Variables = std::map<std::string, std::string>;

/// One or more files; a later one wins. Keys are in lower case, and dotted unless they are in [global].
class Ini {
  public:
    /// Throws UsageError that names the file and line.
    void read(std::string_view bytes, const std::string& file, Words& warnings);

    /// With %(name)s filled in from its section, [DEFAULT] and `variables`.
    [[nodiscard]] std::optional<RawValue> find(const std::string& key, const Variables& variables) const;

    /// The keys that are there for their own sake, and not for other values to refer to.
    [[nodiscard]] std::map<std::string, std::string> keys_and_sources() const;

    /// Only if the key itself is set, and with its lines.
    [[nodiscard]] std::optional<RawValue> as_written(const std::string& key) const;

  private:
    std::map<std::string, RawValue> values_;
    Words sections_;
};

std::string_view without_comment(std::string_view line);

/// Without the one pair of quotes that encloses all of it, if there is one.
std::string_view unquoted(std::string_view value);

}  // namespace cudac::config
