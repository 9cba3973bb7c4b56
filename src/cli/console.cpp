#include "cli/console.hpp"

#include "report/views.hpp"

namespace cudac::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1B[K";

}  // namespace

Console::Console(Level least, const os::Environment& environment)
    : least_(least), width_(environment.get("TERM") == "dumb" ? 0 : os::terminal_width(os::Stream::err)) {}

void Console::say(Level level, std::string_view text) {
    clear_progress();
    if (level >= least_) os::print(os::Stream::err, text);
}

void Console::show_progress(const engine::Progress& progress) {
    const auto seconds = static_cast<unsigned>(since_start_.elapsed_ms() / 1000);
    if (width_ == 0 || seconds == 0 || least_ > Level::normal) return;
    const auto whole =
        fmt::format("[{}/{}] {} s  {}", progress.finished, progress.total, seconds, join(progress.running, ", "));
    const auto line = report::printable(whole.substr(0, width_ - 1));
    if (line != std::exchange(progress_line_, line)) os::print(os::Stream::err, fmt::format("{}{}", erase_line, line));
}

void Console::log_progress(const engine::Progress& progress) {
    constexpr double long_ms = 10'000;
    show_progress(progress);
    if (width_ == 0 && since_start_.elapsed_ms() > long_ms &&
        std::exchange(logged_steps_, progress.finished + 1) != progress.finished + 1)
        say(Level::normal, fmt::format("cudac: [{}/{}] {}\n", progress.finished, progress.total,
                                       report::printable(join(progress.running, ", "))));
}

void Console::clear_progress() {
    if (!std::exchange(progress_line_, "").empty()) os::print(os::Stream::err, erase_line);
}

void print_result(std::string_view text) {
    if (!os::print(os::Stream::out, text)) os::fail("write to", "standard output");
}

void print_warning(std::string_view warning) {
    os::print(os::Stream::err, fmt::format("cudac: warning: {}\n", warning));
}

}  // namespace cudac::cli
