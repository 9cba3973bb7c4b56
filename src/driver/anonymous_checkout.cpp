#include "driver/anonymous_checkout.hpp"

#include "driver/invocation.hpp"
#include "launch/nvcc_wrapper.hpp"
#include "os/path.hpp"

namespace cudac::driver {
namespace {

constexpr std::string_view base_folder = "/cudac-base-dir";
constexpr std::string_view source_folder = "/cudac-source-dir";

}  // namespace

AnonymousCheckout::AnonymousCheckout(flags::Call call, plan::Options& options) : call_(std::move(call)) {
    const auto inputs = call_.inputs();
    const auto base = plan::base_of(options.working_directory, options.base_dirs.real);
    const auto is_plain = [](char c) { return is_word_character(c) || contains("./+-", c); };
    if (base.size() < 2 || inputs.size() != 1 || !inputs[0].ends_with(".cu") || !os::is_file(inputs[0]) ||
        launch::may_be_wrapper(call_.nvcc) || !call_.indirect.empty() ||
        !std::ranges::all_of(base + inputs[0] + os::real_path(inputs[0]), is_plain))
        return;
    base_ = base;
    options.files.plain_names = {
        {path::join(source_folder, path::name(inputs[0])), inputs[0], os::real_path(inputs[0])}};
    for (auto& item : call_.given) {
        const bool is_copied =
            item.option != nullptr &&
            is_one_of(item.option->name, {"include-path", "system-include", "pre-include", "output-file",
                                          "dependency-output", "dependency-target-name"});
        auto& word = item.spelling.back();
        if (is_copied && path::is_within(item.value, base_) && word.ends_with(item.value))
            word.replace(word.size() - item.value.size(), base_.size(), base_folder);
    }
}

Words AnonymousCheckout::real_paths() const { return base_.empty() ? real_inputs(call_) : Words(); }

std::string AnonymousCheckout::with_real_paths(const std::string& list) const {
    return base_.empty() ? list : replace_all(list, base_folder, base_);
}

}  // namespace cudac::driver
