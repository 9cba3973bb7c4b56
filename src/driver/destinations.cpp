#include "driver/destinations.hpp"

#include "os/files.hpp"
#include "os/path.hpp"

namespace cudac::driver {

bool names_stream(const std::string& file) {
    const auto is_special = [](std::string_view path) {
        return starts_with_any(path, {"/dev/", "/proc/"}) && !path.starts_with("/dev/shm/");
    };
    return file == "-" || is_special(file) || os::status(file).type == os::FileType::other;
}

std::optional<std::string> first_irreplaceable(const Invocation& invocation, const Words& files) {
    const bool is_drop_in = invocation.mode == Mode::drop_in;
    const os::FileSet inputs(is_drop_in ? invocation.call.inputs() : Words());
    for (const auto& file : files) {
        if (names_stream(file) || os::is_directory(file) || !os::is_writable_directory(path::parent(file))) return file;
        // Some of nvcc's tools write through a link, and some refuse to overwrite an input.
        if (is_drop_in && (os::is_link(file) || inputs.contains(file))) return file;
    }
    return std::nullopt;
}

bool is_source(std::string_view file) { return ends_with_any(file, {".cu", ".cpp", ".cc", ".cxx", ".c"}); }

bool is_source_or_header(std::string_view file) {
    return is_source(file) || ends_with_any(file, {".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".ipp", ".tcc"});
}

void require_writable(const Words& files, const Words& sources) {
    const os::FileSet source_files(sources);
    for (const auto& file : files) {
        const auto status = os::status(file);
        const auto directory = path::parent(file);
        std::string obstacle;
        if (status.type == os::FileType::directory) {
            obstacle = "it is a directory";
        } else if (!os::is_directory(directory)) {
            obstacle = fmt::format("there is no directory {}", quoted_text(directory));
        } else if (status.type != os::FileType::other && !os::is_writable_directory(directory)) {
            obstacle = fmt::format("the directory {} is not writable", quoted_text(directory));
        } else if (source_files.contains(file)) {
            obstacle = "it is one of the sources";
        } else if (status.type == os::FileType::regular && is_source_or_header(file)) {
            obstacle = "that would overwrite source code";
        } else if (&file != files.data() && os::is_same_file(file, files[0])) {
            obstacle = "it is the output too";
        }
        if (!obstacle.empty()) throw UsageError(fmt::format("cannot write {}: {}", quoted_text(file), obstacle));
    }
}

}  // namespace cudac::driver
