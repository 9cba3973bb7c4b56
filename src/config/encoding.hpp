#pragma once

#include <string>
#include <string_view>

namespace cudac::config {

/// A text file as editors and web pages leave it, made plain: UTF-8 with no byte order mark, line feeds only, and
/// ordinary spaces and quotes. Throws UsageError if it is no text.
std::string plain_text(std::string_view bytes);

}  // namespace cudac::config
