#include "cli/console.hpp"

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include "report/views.hpp"

namespace cudac::cli {
namespace {

constexpr std::string_view erase_line = "\r\x1B[K";

/// It prints the text as it is: a formatter would copy it, and a compiler's output can be huge.
class ErrorStream : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
    void sink_it_(const spdlog::details::log_msg& message) override {
        os::print(os::Stream::err, {message.payload.data(), message.payload.size()});
    }
    void flush_() override {}
};

spdlog::level::level_enum logger_level(Level level) {
    constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
    return levels.at(static_cast<std::size_t>(level));
}

}  // namespace

Console::Console(Level least, const std::string& colour, const os::Environment& environment)
    : logger_(std::make_shared<spdlog::logger>("cudac", std::make_shared<ErrorStream>())),
      width_(environment.get("TERM") == "dumb" ? 0 : os::terminal_width(os::Stream::err)),
      has_colour_(colour == "always" || (colour == "auto" && width_ > 0 && environment.get("NO_COLOR").empty())) {
    logger_->set_level(logger_level(least));
}

void Console::say(Level level, std::string_view text) {
    clear_progress();
    logger_->log(logger_level(level), spdlog::string_view_t(text.data(), text.size()));
}

std::string Console::emphasised(Level level, std::string_view text) const {
    constexpr std::array codes{"2", "1;36", "1;35", "1;31"};
    return has_colour_ ? fmt::format("\x1B[{}m{}\x1B[0m", codes.at(static_cast<std::size_t>(level)), text)
                       : std::string(text);
}

void Console::show_progress(const execute::Progress& progress) {
    const auto seconds = static_cast<unsigned>(since_start_.elapsed_ms() / 1000);
    if (width_ == 0 || seconds == 0 || !logger_->should_log(spdlog::level::info)) return;
    const auto whole =
        fmt::format("[{}/{}] {} s  {}", progress.finished, progress.total, seconds, join(progress.running, ", "));
    const auto line = report::printable(whole.substr(0, width_ - 1));
    if (line != std::exchange(progress_line_, line)) os::print(os::Stream::err, fmt::format("{}{}", erase_line, line));
}

void Console::clear_progress() {
    if (!std::exchange(progress_line_, "").empty()) os::print(os::Stream::err, erase_line);
}

void print_result(std::string_view text) {
    if (!os::print(os::Stream::out, text)) os::fail("write to", "standard output");
}

}  // namespace cudac::cli
