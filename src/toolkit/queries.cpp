#include "toolkit/queries.hpp"

#include "os/files.hpp"
#include "os/path.hpp"
#include "support/error.hpp"

namespace cudac::toolkit {
namespace {

// NumPy is found without being imported, which would take ten times as long.
constexpr const char* python_questions = R"(
import sys
sys.path = [p for p in sys.path if p]
import importlib.util, os, sysconfig
print("suffix", sysconfig.get_config_var("EXT_SUFFIX"))
print("library_dir", sysconfig.get_config_var("LIBDIR") or "")
print("library", "python%d%d" % sys.version_info[:2])
for key in ("include", "platinclude"):
    print("include", sysconfig.get_path(key))
numpy = importlib.util.find_spec("numpy")
for core in ("_core", "core") if numpy and numpy.origin else ():
    include = os.path.join(os.path.dirname(numpy.origin), core, "include")
    if os.path.isdir(include):
        print("numpy", include)
        break
)";

}  // namespace

Version read_version(std::string_view text) {
    const auto dot = text.find('.');
    return {static_cast<unsigned>(leading_number(text)),
            dot == std::string_view::npos ? 0 : static_cast<unsigned>(leading_number(text.substr(dot + 1)))};
}

Toolkit seen_through_wrapper(Toolkit found, const Ask& ask) {
    if (os::is_file(found.nvcc + ".profile")) return found;
    const auto list = ask({found.nvcc, "--dryrun", "-E", "-x", "cu", "/dev/null"}).err;
    const auto root = path::parent(between(list, "#$ _HERE_=", "\n"));
    // Debian keeps only the programs there, and the headers and libraries with the system's.
    if (path::is_absolute(root) && (os::is_directory(root + "/include") || os::is_directory(root + "/targets")))
        found.root = root;
    return found;
}

Version nvcc_version(const std::string& nvcc, const Ask& ask) {
    return read_version(between(ask({nvcc, "--version"}).out, "release ", ","));
}

Words supported_architectures(const std::string& nvcc, const Ask& ask) {
    auto names = split(ask({nvcc, "--list-gpu-code"}).out);
    std::erase_if(names, [](const std::string& name) { return !name.starts_with("sm_"); });
    std::stable_sort(names.begin(), names.end(), [](const std::string& left, const std::string& right) {
        return leading_number(left.substr(3)) < leading_number(right.substr(3));
    });
    return names;
}

Python describe_python(const std::string& interpreter, const Ask& ask) {
    os::Exit answer;
    try {
        answer = ask({interpreter, "-B", "-c", python_questions});
    } catch (const Failure& error) {
        throw UsageError(fmt::format("--python: {}", error.what()));
    }
    Python python;
    for (const auto& line : split(answer.out, "\n")) {
        const auto key = line.substr(0, line.find(' '));
        const auto value = line.substr(std::min(key.size() + 1, line.size()));
        if (key == "suffix") python.suffix = value;
        if (key == "library_dir") python.library_dir = value;
        if (key == "library") python.library = value;
        if (key == "include" || key == "numpy") add_once(python.include_dirs, value);
        if (key == "numpy") python.has_numpy = true;
    }
    if (!answer.ok() || python.suffix.empty() || python.include_dirs.empty()) {
        throw UsageError(fmt::format("--python: {} does not answer as Python 3 does. {}", quoted_text(interpreter),
                                     trim(answer.err)));
    }
    return python;
}

}  // namespace cudac::toolkit
