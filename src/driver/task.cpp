#include "driver/task.hpp"

#include "os/files.hpp"
#include "os/path.hpp"

namespace cudac::driver {

bool names_stream(std::string_view file) {
    return file == "-" || (starts_with_any(file, {"/dev/", "/proc/"}) && !file.starts_with("/dev/shm/"));
}

std::optional<std::string> Task::first_irreplaceable(const Words& files) const {
    const os::FileSet inputs(is_literal() ? Words() : call.inputs());
    for (const auto& file : files) {
        const auto type = os::status(file).type;
        if (names_stream(file) || type == os::FileType::other || type == os::FileType::directory ||
            !os::is_writable_directory(path::parent(file)))
            return file;
        // Some of nvcc's tools write through a link, and some refuse to overwrite an input.
        if (!is_literal() && (os::is_link(file) || inputs.contains(file))) return file;
    }
    return std::nullopt;
}

Words real_inputs(const flags::Call& call) {
    auto inputs = call.inputs();
    for (auto& input : inputs) input = os::real_path(input);
    return inputs;
}

}  // namespace cudac::driver
