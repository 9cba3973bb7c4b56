// Everything that a command says: messages on standard error, and its result on standard output.
#pragma once

#include <string>

#include "engine/graph_run.hpp"

namespace cudac::cli {

enum class Level : std::uint8_t { detail, normal, warning, error };

class Console {
  public:
    Console(Level least, const os::Environment& environment);
    ~Console() { clear_progress(); }
    Console(const Console&) = delete;
    Console& operator=(const Console&) = delete;

    /// The text brings its own line feeds.
    void say(Level level, std::string_view text);
    /// On a terminal, once a build has taken a second: one line that is drawn over.
    void show_progress(const engine::Progress& progress);

    /// For work of minutes: the same, and elsewhere than on a terminal a line for each step that ends.
    void log_progress(const engine::Progress& progress);

    void clear_progress();

  private:
    Level least_;
    unsigned width_;

    Stopwatch since_start_;
    std::string progress_line_;
    std::size_t logged_steps_ = 0;
};

/// Throws Failure if standard output cannot take it.
void print_result(std::string_view text);
void print_warning(std::string_view warning);

}  // namespace cudac::cli
