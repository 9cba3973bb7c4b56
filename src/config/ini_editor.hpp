// Changes one setting in the text of a settings file, and leaves every other line as it is.
#pragma once

#include <string>

namespace cudac::config {

/// Both throw UsageError, which names `file`, if the text cannot be read. A file in UTF-16 becomes UTF-8.
std::string with_setting(std::string_view bytes, const std::string& file, const std::string& key,
                         const std::string& value);
std::string without_setting(std::string_view bytes, const std::string& file, const std::string& key);

}  // namespace cudac::config
