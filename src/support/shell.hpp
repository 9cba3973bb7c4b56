// POSIX shell quoting, read and written. Nothing is ever expanded or run.
#pragma once

#include <string>
#include <string_view>

#include "support/text.hpp"

namespace cudac::shell {

/// Called at each character that is neither escaped nor in single quotes, with the text from there on.
/// It may add to the word; it returns how many characters it has dealt with, or 0 for a plain one.
class Syntax {
  public:
    virtual ~Syntax() = default;
    virtual std::size_t read(std::string_view rest, bool in_quotes, std::string& word) = 0;
};

/// Splits text into words and removes their quotes. Throws UsageError at an open quote.
Words split(std::string_view text, Syntax* syntax = nullptr);

/// The word as a shell must be given it.
std::string quote(std::string_view word);
std::string command_line(const Words& words);

/// For text that is to stand in double quotes by MSVC's rules, where backslashes are special only before a quote.
std::string doubled_before_quotes(std::string_view text);
/// Doubles the backslashes of a path like C:\include, so that `split` keeps them.
std::string with_path_backslashes_kept(std::string_view text);

}  // namespace cudac::shell
