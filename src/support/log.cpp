#include "support/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>

#include <atomic>
#include <mutex>

#include "support/error.hpp"

namespace cudac::log {
namespace {

std::mutex logger_mutex;
std::optional<spdlog::logger> logger;
std::atomic<bool> has_logger = false;

}  // namespace

void open(const std::string& file) {
    const std::lock_guard lock(logger_mutex);
    try {
        auto sink = std::make_shared<spdlog::sinks::basic_file_sink_st>(file);
        logger.emplace("cudac", std::move(sink));
    } catch (const spdlog::spdlog_ex& error) {
        throw Failure(error.what());
    }
    logger->set_pattern("%Y-%m-%d %H:%M:%S.%e [%P] %v");
    logger->flush_on(spdlog::level::info);
    // A log on a full disk must not add to a build's messages.
    logger->set_error_handler([](const std::string&) {});
    has_logger = true;
}

bool is_open() { return has_logger; }

void write(std::string_view line) {
    const std::lock_guard lock(logger_mutex);
    if (logger) logger->log(spdlog::level::info, spdlog::string_view_t(line.data(), line.size()));
}

}  // namespace cudac::log
