// Reads the top level of the PTX that cicc writes.
#pragma once

#include <functional>

#include "support/text.hpp"

namespace cudac::modes {

struct PtxItem {
    enum class Kind : std::uint8_t { header, variable, prototype, function, kernel, file, strings };

    Kind kind = Kind::header;
    std::string name;  ///< Of a `file`, its number.
    std::string text;
};

/// Throws NotUnderstood at anything that is not of these kinds.
std::vector<PtxItem> read_ptx(std::string_view ptx);

/// Calls `visit` for each identifier outside comments and strings, as a part of the text.
void for_each_name(std::string_view ptx, const std::function<void(std::string_view)>& visit);
/// `new_name` returns an empty text for an identifier that stays.
std::string renamed(std::string_view ptx, const std::function<std::string(std::string_view)>& new_name);

}  // namespace cudac::modes
