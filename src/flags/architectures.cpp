#include "flags/architectures.hpp"

#include "support/error.hpp"

namespace cudac::flags {
namespace {

struct Target {
    std::string number;
    bool machine_code = true;
    bool ptx = false;
};

Target read_target(const std::string& name) {
    Target target;
    auto text = lower(name);
    if (text.ends_with("+ptx")) {
        target.ptx = true;
        text.resize(text.size() - 4);
    }
    if (text.starts_with("compute_")) target = {.number = "", .machine_code = false, .ptx = true};
    for (const std::string_view prefix : {"compute_", "sm_", "sm"}) {
        if (text.starts_with(prefix)) text.erase(0, prefix.size());
    }
    target.number = replace_all(text, ".", "");
    const auto digits = target.number.substr(0, target.number.size() - (ends_with_any(text, {"a", "f"}) ? 1 : 0));
    if (!to_number(digits) || digits.size() < 2 || digits.size() > 3) {
        throw UsageError(fmt::format(
            "{} is not an architecture. Write 80, sm_90a, 8.6+PTX or compute_90, or native, all or all-major alone",
            quoted_text(name)));
    }
    return target;
}

}  // namespace

Items architecture_options(const Words& names) {
    if (names.size() == 1) {
        if (is_one_of(names[0], {"all", "all-major"})) return {item("-arch=" + names[0])};
        const auto target = read_target(names[0]);
        // With -arch=sm_90a, nvcc would also compile for plain compute_90, which lacks that target's instructions.
        if (target.machine_code && !is_digit(target.number.back()))
            return architecture_options({names[0], "compute_" + target.number});
        return {item(fmt::format("-arch={}{}", target.machine_code ? "sm_" : "compute_", target.number))};
    }
    Words words;
    for (const auto& name : names) {
        const auto target = read_target(name);
        const auto start = fmt::format("-gencode=arch=compute_{},code=", target.number);
        if (target.machine_code) add_once(words, fmt::format("{}sm_{}", start, target.number));
        if (target.ptx) add_once(words, fmt::format("{}compute_{}", start, target.number));
    }
    return read_items(words);
}

Words named_architectures(const Items& options) {
    Words names;
    for (const auto& option : options) {
        if (!option.has_role(Role::architecture)) continue;
        if (option.is("gpu-architecture") && find_item(options, "gpu-code") != nullptr) continue;
        const auto code = option.value.find("code=");
        for (const auto& name : split(option.value.substr(code == std::string::npos ? 0 : code + 5), ",[]\"")) {
            if (starts_with_any(name, {"sm_", "compute_", "lto_"})) add_once(names, name);
            if (option.is("gpu-architecture") && name.starts_with("sm_")) add_once(names, "compute_" + name.substr(3));
        }
    }
    return names;
}

}  // namespace cudac::flags
