#include "driver/message_printer.hpp"

#include "diagnostics/folding.hpp"
#include "engine/ordered_output.hpp"
#include "os/files.hpp"
#include "os/io.hpp"

namespace cudac::driver {
namespace {

bool refuses_colour(const flags::Call& call) {
    return std::ranges::any_of(call.all, [](const flags::Item& item) {
        return contains_any(
            item.option != nullptr ? item.value : item.spelling[0],
            {"diagnostics-color=never", "-fno-diagnostics-color", "-fno-color-diagnostics", "--no_colors"});
    });
}

}  // namespace

MessagePrinter::MessagePrinter(const flags::Call& call, const config::Values& settings,
                               const os::Environment& environment)
    : is_terminal_(os::terminal_width(os::Stream::err) > 0),
      palette_(settings.color, is_terminal_ && !refuses_colour(call), environment) {
    if (settings.launcher_filter_noise) filter_.emplace(true);
}

void MessagePrinter::print(const std::string& source, std::string_view out, std::string_view err) {
    out_ += out;
    err_ += err;
    os::print(os::Stream::out, out);
    if (!filter_) {
        os::print(os::Stream::err, palette_.paint(err));
        return;
    }
    filter_->add(err, source);
    for (const auto& message : diagnostics::folded(std::exchange(filter_->kept, {})))
        os::print(os::Stream::err, palette_.paint(message.text));
}

void MessagePrinter::print_remainder(const os::Exit& exit) {
    print("", engine::not_yet_shown(exit.out, out_), engine::not_yet_shown(exit.err, err_));
}

}  // namespace cudac::driver
