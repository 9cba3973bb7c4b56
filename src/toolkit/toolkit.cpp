#include "toolkit/toolkit.hpp"

#include "os/files.hpp"
#include "os/host.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"
#include "support/error.hpp"

namespace cudac::toolkit {
namespace {

Toolkit at(const std::string& nvcc, const std::string& found_by) {
    const auto absolute = path::normal(path::join(os::working_directory(), nvcc));
    // nvcc finds its parts from where it is called, so a link to it from elsewhere must be followed.
    const auto program = os::is_file(absolute + ".profile") ? absolute : os::real_path(absolute);
    const auto usable = os::is_program_named(program, "nvcc") ? program : absolute;
    return {usable, path::parent(path::parent(usable)), found_by};
}

Words nvccs_on_path(const os::Environment& environment, std::size_t most = SIZE_MAX) {
    const auto called = environment.list(called_variable);
    Words found;
    for (const auto& candidate : os::program_candidates("nvcc", environment.get("PATH"))) {
        if (os::is_program(candidate) && !has(called, candidate) && !is_cudac(candidate)) add_once(found, candidate);
        if (found.size() == most) break;
    }
    return found;
}

/// The directories whose names start with `prefix`, the highest version first.
Words versioned(const std::string& directory, std::string_view prefix) {
    Words names = os::list_directory(directory);
    std::erase_if(names, [&](const std::string& name) { return !name.starts_with(prefix); });
    const auto version = [&](const std::string& name) {
        return std::pair(leading_number(name.substr(prefix.size())), leading_number(name.substr(name.find('.') + 1)));
    };
    std::stable_sort(names.begin(), names.end(),
                     [&](const auto& left, const auto& right) { return version(left) > version(right); });
    for (auto& name : names) name = path::join(directory, name);
    return names;
}

Words places_matching(const std::string& pattern) {
    const auto star = pattern.find('*');
    if (star == std::string::npos) return {pattern};
    const auto head = pattern.substr(0, star);
    Words places;
    for (const auto& directory : versioned(path::parent(head), path::name(head)))
        append(places, places_matching(directory + pattern.substr(star + 1)));
    return places;
}

Words usual_roots(const os::Environment& environment) {
    Words roots;
    for (auto pattern : split(os::host().toolkit_places, ";")) {
        if (pattern.starts_with('$')) {
            const auto name = pattern.substr(1, pattern.find('/') - 1);
            const auto value = name == "0" ? path::parent(path::parent(os::own_executable())) : environment.get(name);
            if (value.empty()) continue;
            pattern.replace(0, name.size() + 1, value);
        }
        append(roots, places_matching(pattern));
    }
    return roots;
}

std::string nvcc_in(const std::string& root) { return os::program_file(path::join(root, "bin/nvcc")); }

Toolkit named_toolkit(const std::string& root, const std::string& named_by) {
    const Words places{nvcc_in(root), os::program_file(path::join(root, "nvcc"))};
    for (const auto& place : places) {
        if (os::is_program(place) && !is_cudac(place)) return at(place, named_by);
    }
    if (os::is_program(root) && !is_cudac(root)) return at(root, named_by);
    throw Error(ExitCode::no_nvcc,
                fmt::format("no nvcc in the toolkit that {} names; tried {}", named_by, join(places, " and ")));
}

}  // namespace

std::string Toolkit::own_library_dir() const {
    const auto processor = os::processor();
    auto target = fmt::format("{}/targets/{}-linux/lib", root, processor == "aarch64" ? "sbsa" : processor);
    return os::is_directory(target) ? target : root + "/lib64";
}

Words Toolkit::library_dirs() const {
    Words directories;
    for (const auto& directory : {own_library_dir(), root + "/lib64", root + "/lib"}) {
        if (os::is_directory(directory)) add_once(directories, directory);
    }
    return directories;
}

bool is_cudac(const std::string& program) {
    const auto real = os::real_path(program);
    return os::is_program_named(real, "cudac") || os::status(real).stamp == os::status(os::own_executable()).stamp;
}

Toolkit find_toolkit(const config::Settings& settings, const os::Environment& environment) {
    if (const auto& root = settings.cuda_root; !root.empty() && root != "AUTO") {
        return named_toolkit(root, fmt::format("cuda.root ({})", settings.source_of(&config::Values::cuda_root)));
    }
    for (const auto* variable : {"CUDA_HOME", "CUDA_PATH"}) {
        if (const auto root = environment.get(variable); !root.empty()) return named_toolkit(root, variable);
    }
    if (const auto found = nvccs_on_path(environment, 1); !found.empty()) return at(found[0], "PATH");
    if (const auto found = installed_toolkits(environment); !found.empty()) return found[0];
    throw Error(ExitCode::no_nvcc,
                fmt::format("no nvcc on PATH, nor in {}. Install a CUDA toolkit, or name one with CUDA_HOME",
                            join(usual_roots(environment), ", ")));
}

std::string find_nvcc_for_drop_in(const config::Settings& settings, const os::Environment& environment) {
    const auto found = nvccs_on_path(environment, 1);
    if (!found.empty()) return found[0];
    auto nvcc = find_toolkit(settings, environment).nvcc;
    if (has(environment.list(called_variable), nvcc)) {
        throw Error(ExitCode::no_nvcc, fmt::format("no real nvcc: {} calls cudac", nvcc));
    }
    return nvcc;
}

std::vector<Toolkit> installed_toolkits(const os::Environment& environment) {
    std::vector<Toolkit> toolkits;
    Words seen;
    const auto add = [&](const std::string& nvcc, const char* found_by) {
        if (!os::is_program(nvcc) || is_cudac(nvcc) || has(seen, os::real_path(nvcc))) return;
        seen.push_back(os::real_path(nvcc));
        toolkits.push_back(at(nvcc, found_by));
    };
    for (const auto& nvcc : nvccs_on_path(environment)) add(nvcc, "PATH");
    for (const auto& root : usual_roots(environment)) add(nvcc_in(root), "a usual place");
    return toolkits;
}

}  // namespace cudac::toolkit
