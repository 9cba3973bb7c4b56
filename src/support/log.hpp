// The debug log that the setting log.file asks for. Until it is opened, logging costs one test of a flag.
#pragma once

#include "support/text.hpp"

namespace cudac::log {

/// Lines are appended, so that all the processes of a build can share one file. Throws Failure.
void open(const std::string& file);
bool is_open();
void write(std::string_view line);

template <typename... Values>
void debug(fmt::format_string<Values...> format, Values&&... values) {
    if (is_open()) write(fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace cudac::log
