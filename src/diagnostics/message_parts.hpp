// One message taken apart: what went wrong, the source line, the backtrace and the notes.
#pragma once

#include <optional>
#include <vector>

#include "diagnostics/headline.hpp"
#include "support/text.hpp"

namespace cudac::diagnostics {

/// One step of a template's backtrace: the place that asked for an instantiation.
struct Frame {
    std::string file;
    unsigned line = 0;
    std::string entity = {};  ///< What was instantiated there. Only the front end's messages give it.
};

/// A source line as a tool printed it. The front end prints it after preprocessing.
struct Quotation {
    std::string text;
    std::size_t caret = 0;
};

struct MessageParts {
    Words introduction;  ///< "In function ...", and the like.
    std::string headline;
    Words details;  ///< Such as "operand types are: ...".
    std::optional<Quotation> quotation;
    Words numbered_excerpt;     ///< gcc's own, which is of the file as it was written.
    std::vector<Frame> frames;  ///< The innermost first.
    std::vector<Diagnostic> notes;
    Words rest;
};

MessageParts take_apart(const Diagnostic& diagnostic);

}  // namespace cudac::diagnostics
