// Every parser of cudac's own, behind one signature. The fuzzer and the unit tests both feed them.
#pragma once

#include <span>

#include "support/text.hpp"

namespace cudac::fuzz {

struct Parser {
    std::string_view name;
    /// May refuse its input with an Error. Throws std::logic_error if it breaks a promise.
    void (*read)(std::string_view input);
    /// Inputs that it accepts.
    Words (*samples)();
};

std::span<const Parser> parsers();

/// False if the parser refuses the input.
bool accepts(const Parser& parser, std::string_view input);

}  // namespace cudac::fuzz
