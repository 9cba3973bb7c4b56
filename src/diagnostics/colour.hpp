// Colours messages as the front end and gcc do on a terminal. The tools themselves always write to a pipe, so their
// messages are cached as plain text, and coloured for whoever is looking.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "os/environment.hpp"

namespace cudac::diagnostics {

class Palette {
  public:
    /// `when` is auto, always or never. It follows GCC_COLORS, and under auto also TERM and NO_COLOR.
    Palette(std::string_view when, bool is_terminal, const os::Environment& environment);

    /// `role` is one of GCC_COLORS's: error, warning, note, locus, quote, range1 or range2.
    [[nodiscard]] std::string in_colour(std::string_view role, std::string_view text) const;
    /// Adds only escape sequences. Text that already has some is left as it is.
    [[nodiscard]] std::string paint(std::string_view messages) const;

  private:
    std::map<std::string, std::string, std::less<>> codes_;
};

}  // namespace cudac::diagnostics
