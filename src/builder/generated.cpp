#include "builder/generated.hpp"

#include "driver/destinations.hpp"
#include "os/file_system.hpp"
#include "os/io.hpp"
#include "os/path.hpp"
#include "support/error.hpp"

namespace cudac::builder {
namespace {

void remove_unused_directories(const std::string& parent) {
    constexpr std::int64_t day_ns = 86'400'000'000'000;
    // Scan at most once an hour, so that a program that generates thousands of kernels does not pay for a scan per
    // build.
    const auto marker = parent + "/swept";
    if (os::status(marker).stamp.modified_ns > os::wall_clock_ns() - day_ns / 24) return;
    os::write_file(marker, "");
    for (const auto& name : os::list_directory(parent)) {
        const auto directory = path::join(parent, name);
        if (os::status(directory).stamp.modified_ns < os::wall_clock_ns() - day_ns) os::remove_tree(directory);
    }
}

}  // namespace

std::string lasting_directory(const Digest& key, const os::Environment& environment, bool is_for_program) {
    const auto runtime = os::user_runtime_directory();
    const bool is_usable = !runtime.empty() && (!is_for_program || os::allows_programs(runtime));
    const auto parent = (is_usable ? runtime : environment.home() + "/.cudac") + "/generated";
    auto directory = path::join(parent, key.hex().substr(0, 24));
    os::make_directories(directory, os::Access::private_to_user);
    os::touch(directory);
    remove_unused_directories(parent);
    return directory;
}

std::string generated_source(const std::string& name, const std::string& text, const os::Environment& environment) {
    auto file = path::join(lasting_directory(os::digest_of(text), environment), name);
    if (!os::is_file(file) || os::read_file(file) != text) os::write_file(file, text);
    return file;
}

std::string include_line(const std::string& file) {
    const auto absolute = path::join(os::working_directory(), file);
    if (has_any_of(absolute, "\"\n"))
        throw UsageError(fmt::format("{} cannot stand in an #include; rename it", quoted_text(absolute)));
    return fmt::format("#include \"{}\"\n", absolute);
}

bool is_cuda_source(std::string_view file) { return file.ends_with(".cu"); }

Words join_sources(const Words& inputs, const std::string& name, const os::Environment& environment) {
    std::string text;
    Words rest;
    for (const auto& input : inputs) {
        if (driver::is_source(input) && !input.ends_with(".c")) {
            text += include_line(input);
        } else {
            rest.push_back(input);
        }
    }
    if (!text.empty()) rest.insert(rest.begin(), generated_source(name + ".cu", text, environment));
    return rest;
}

}  // namespace cudac::builder
