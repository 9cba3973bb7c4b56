#include "flags/call.hpp"

#include "os/io.hpp"
#include "os/process.hpp"
#include "support/error.hpp"
#include "support/shell.hpp"

namespace cudac::flags {
namespace {

/// nvcc reads these texts itself when it lists its stages; this reading only serves to classify the call.
Words split_leniently(std::string_view text) {
    try {
        return shell::split(text);
    } catch (const UsageError&) {
        return split(text);
    }
}

class Expansion {
  public:
    void add(const Items& items, bool is_given = false) {
        for (const auto& each : items) {
            all.push_back(each);
            if (!is_given) indirect.push_back(each);
            if (!each.is("options-file")) continue;
            for (const auto& file : split(each.value, ",")) add_file(file);
        }
    }

    Items all;
    Items indirect;
    bool is_whole = true;

  private:
    void add_file(const std::string& file) {
        // A pipe can be read only once, and that is for nvcc to do.
        if (!is_whole || has(seen_, file) || !os::is_file(file)) return;
        seen_.push_back(file);
        constexpr std::size_t largest_file = 16U << 20U;
        constexpr std::size_t most_files = 1000;
        if (seen_.size() > most_files || os::status(file).stamp.size > largest_file) {
            is_whole = false;
            return;
        }
        add(read_items(split_leniently(os::read_file_or_nothing(file))));
    }

    Words seen_;
};

}  // namespace

Words Call::argv() const {
    Words words{nvcc};
    append(words, spelling(given));
    return words;
}

Words Call::inputs() const {
    Words words;
    for (const auto& each : all) {
        if (each.option == nullptr && (each.spelling[0] == "-" || !each.spelling[0].starts_with('-'))) {
            words.push_back(each.spelling[0]);
        }
    }
    return words;
}

Call make_call(const std::string& nvcc, Items given, const os::Environment& environment) {
    Expansion expansion;
    expansion.add(read_items(split_leniently(environment.get("NVCC_PREPEND_FLAGS"))));
    expansion.add(given, true);
    expansion.add(read_items(split_leniently(environment.get("NVCC_APPEND_FLAGS"))));
    return {nvcc, std::move(given), std::move(expansion.all), std::move(expansion.indirect), expansion.is_whole};
}

std::optional<FallbackReason> pass_through_reason(const Call& call) {
    if (has_role(call.all, Role::query) || call.given.empty()) return FallbackReason::query;
    if (!call.is_read_whole) return FallbackReason::options_past_limit;
    if (has_role(call.all, Role::preprocess)) return FallbackReason::preprocessing_only;
    if (has_role(call.all, Role::own_files)) return FallbackReason::wants_own_files;
    const auto is_stream = [](const std::string& file) {
        return file == "-" || starts_with_any(file, {"/dev/std", "/dev/fd/", "/proc/self/fd/"}) ||
               os::status(file).type == os::FileType::other;
    };
    auto files = call.inputs();
    for (const auto& each : call.all) {
        if (os::names_standard_input(each.value)) return FallbackReason::reads_stream;
        if (each.is("options-file")) append(files, split(each.value, ","));
    }
    if (std::any_of(files.begin(), files.end(), is_stream)) return FallbackReason::reads_stream;
    return std::nullopt;
}

}  // namespace cudac::flags
