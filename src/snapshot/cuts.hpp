// Where a tool's input can be cut into a head, which may have been seen before, and a tail. These only read text.
#pragma once

#include "support/digest.hpp"
#include "support/text.hpp"

namespace cudac::snapshot {

struct Cut {
    std::size_t offset = 0;   ///< The head's length, as the tool gets it.
    std::size_t skipped = 0;  ///< Where the tail starts in the original text.
    Digest digest = {};       ///< Of the head.
};

/// Of the text from `start` up to each cut, whichever other cuts there are.
void add_digests(std::vector<Cut>& cuts, std::string_view text, std::size_t start);

/// For cudafe++ and cicc: after the large headers, and after those that the source itself includes.
std::vector<Cut> cuts_of_preprocessed(std::string_view text);

/// The leading headers of a preprocessed source, without what differs between sources that include the same ones: the
/// source's name, markers that lead to no text, and the nesting in the other markers.
struct SharedHead {
    std::string source;  ///< As the first marker names it.
    std::string text;
    std::size_t prologue = 0;  ///< The length of the first lines, which hold the stand-in.
    std::vector<Cut> cuts;
    bool has_relative_paths = false;

    /// The whole input: the head up to that cut, and the original's tail, whose lines keep their places in the file.
    [[nodiscard]] std::string input(std::string_view original, const Cut& cut) const;
};
SharedHead share_head(std::string_view text, const std::string& stand_in);

/// With blank lines at its end, up to a size that edits seldom change.
std::string padded_source(std::string_view text);
/// For the preprocessor: near the start, and just after each #include line. None if the padding could show.
std::vector<Cut> cuts_of_source(std::string_view padded);
/// The same for heads that hold nothing of the tail: at the start, and after the first few #include lines. Each needs
/// spaces before the first line, so there are none if those could show.
std::vector<Cut> shared_cuts_of_source(std::string_view text);
/// The padded source with that cut's spaces.
std::string padded_source(std::string_view text, const Cut& shared_cut);

/// For the host compiler: between declarations of the leading headers, where no pragma is in force that a precompiled
/// header would lose. The source's name is no part of the digests.
std::vector<Cut> cuts_of_host_code(std::string_view text);
std::string host_head(std::string_view text, const Cut& cut);
std::string host_tail(std::string_view text, const Cut& cut);

/// For a C++ compiler: after each `#include <...>` with which a source starts. Comments are no part of the digests.
std::vector<Cut> cuts_of_includes(std::string_view text);
std::string includes_before(std::string_view text, const Cut& cut);
/// With spaces in their place.
std::string without_includes(std::string_view text, const Cut& cut);
/// The output of `gcc -E -P`, without blank lines, indentation or the mention of a precompiled header.
std::string code_in(std::string_view preprocessed);

}  // namespace cudac::snapshot
