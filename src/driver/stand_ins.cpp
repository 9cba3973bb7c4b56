#include "driver/stand_ins.hpp"

#include "os/io.hpp"
#include "os/path.hpp"
#include "plan/plain_compile.hpp"
#include "support/log.hpp"
#include "support/shell.hpp"
#include "toolkit/toolkit.hpp"

namespace cudac::driver {
namespace {

/// Names the directory that holds the stand-ins.
constexpr const char* stand_ins_variable = "CUDAC_STAND_INS";
constexpr std::size_t stand_in_name_size = 16;
// Links within a stand-in.
constexpr std::string_view real_prefix_link = ".prefix";
constexpr std::string_view real_programs_link = ".programs";

bool is_compiler(const std::string& name) { return name == "nvcc" || plan::names_host_compiler(name); }

/// Other programs are left out, since some, such as Python, would take the stand-in for their own prefix.
bool belongs_to_toolkit(std::string_view name) {
    return starts_with_any(name, {"nv", "cuda", "cuobj", "cu++", "ptx", "fatbin", "bin2c", "crt", "compute-", "ncu",
                                  "nsys", "nsight", "tile", "__nv"});
}

/// Build tools look for these beside the compiler.
bool belongs_to_compiler(const std::string& name) {
    const auto parts = split(name, "-.");
    return starts_with_any(name, {"llvm-", "clang-"}) || std::any_of(parts.begin(), parts.end(), [](const auto& part) {
               return is_one_of(part, {"ar", "as", "ld", "lld", "nm", "ranlib", "strip", "objcopy", "objdump",
                                       "readelf", "addr2line", "gcov"});
           });
}

class StandIns {
  public:
    explicit StandIns(const os::Environment& environment) {
        const auto data = environment.get("XDG_DATA_HOME");
        root = path::join(path::is_absolute(data) ? data : environment.home() + "/.local/share", "cudac/stand-ins");
        try {
            // Makefiles seldom quote CUDA_HOME.
            if (shell::quote(root) == root && !contains(root, ':')) os::make_directories(root);
        } catch (const Failure& error) {
            log::debug("{}", error.what());
        }
        if (os::is_writable_directory(root)) return;
        if (os::user_runtime_directory().empty())
            throw Failure(fmt::format("cannot make {}; set XDG_DATA_HOME", quoted_text(root)));
        root = os::user_runtime_directory() + "/stand-ins";
    }

    /// The stand-in for a directory of programs; empty if that holds no compiler.
    std::string for_programs(const std::string& directory) {
        const auto [place, is_new] = made_.try_emplace(path::normal(directory));
        if (is_new && path::is_absolute(directory) && !path::is_within(directory, root))
            place->second = make(place->first);
        return place->second;
    }

    std::string root;

  private:
    [[nodiscard]] std::string make(const std::string& programs) const {
        const auto names = os::list_directory(programs);
        const auto is_real_compiler = [&](const std::string& name) {
            return is_compiler(name) && os::is_program(path::join(programs, name)) &&
                   !toolkit::is_cudac(path::join(programs, name));
        };
        if (std::none_of(names.begin(), names.end(), is_real_compiler)) return "";
        const auto prefix =
            path::join(root, os::digest_of(cudac_ + '\n' + programs).hex().substr(0, stand_in_name_size));
        auto bin = prefix + "/bin";
        os::make_directories(bin);
        link(path::join(prefix, real_prefix_link), path::parent(programs));
        link(path::join(prefix, real_programs_link), programs);
        const bool is_toolkit = has(names, "nvcc");
        for (const auto& name : is_toolkit ? os::list_directory(path::parent(programs)) : Words()) {
            if (name != "bin") link(path::join(prefix, name), path::join(path::parent(programs), name));
        }
        for (const auto& name : names) {
            if (is_real_compiler(name))
                write_script(path::join(bin, name), path::join(programs, name));
            else if (belongs_to_compiler(name) || (is_toolkit && belongs_to_toolkit(name)))
                link(path::join(bin, name), path::join(programs, name));
        }
        for (const auto& name : os::list_directory(bin)) {
            if (!has(names, name) && !name.starts_with(os::temporary_prefix)) os::remove_file(path::join(bin, name));
        }
        return bin;
    }

    static void link(const std::string& path, const std::string& target) {
        if (os::link_target(path) != target) os::replace_with_link(path, target);
    }

    /// Build tools rebuild everything when the compiler's date changes, so an unchanged script is not written again.
    void write_script(const std::string& path, const std::string& compiler) const {
        const auto script =
            fmt::format("#!/bin/sh\n[ -x {0} ] && {1}={2} exec {0} {3} \"$@\"\nexec {3} \"$@\"\n", shell::quote(cudac_),
                        stand_ins_variable, shell::quote(root), shell::quote(compiler));
        if (os::read_file_or_nothing(path) != script) os::write_file(path, script, os::Access::executable);
    }

    std::string cudac_ = os::own_executable();
    std::map<std::string, std::string> made_;
};

/// An empty entry stands for the working directory.
Words directories_on_path(const os::Environment& environment) {
    auto directories = os::program_candidates("nvcc", environment.get("PATH"));
    for (auto& each : directories) each = path::parent(each);
    return directories;
}

std::string with_real_paths(std::string text, const std::string& root) {
    for (auto at = text.find(root + '/'); at != std::string::npos; at = text.find(root + '/', at + 1)) {
        const auto prefix = text.substr(at, root.size() + 1 + stand_in_name_size);
        const auto rest = std::string_view(text).substr(at + prefix.size());
        constexpr std::string_view bin = "/bin";
        const bool is_bin =
            rest.starts_with(bin) && (rest.size() == bin.size() || !is_word_character(rest[bin.size()]));
        const auto real = os::link_target(path::join(prefix, is_bin ? real_programs_link : real_prefix_link));
        if (!real.empty()) text.replace(at, prefix.size() + (is_bin ? bin.size() : 0), real);
    }
    return text;
}

}  // namespace

os::Environment with_stand_ins(os::Environment environment) {
    StandIns stand_ins(environment);
    auto& variables = environment.variables;
    bool names_toolkit = !os::find_program("nvcc", environment.get("PATH")).empty();
    // A stand-in goes just before its original, so that every name finds what it would have found.
    Words search_path;
    for (const auto& directory : directories_on_path(environment)) {
        add_once(search_path, stand_ins.for_programs(directory));
        search_path.push_back(directory);
    }
    variables["PATH"] = join(search_path, ":");
    const auto stand_in_for_toolkit = [&](const std::string& root) {
        const auto bin =
            os::is_program(path::join(root, "bin/nvcc")) ? stand_ins.for_programs(path::join(root, "bin")) : "";
        return bin.empty() ? "" : path::parent(bin);
    };
    for (const auto* name : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDAToolkit_ROOT", "CUDA_TOOLKIT_ROOT_DIR"}) {
        if (environment.get(name).empty()) continue;
        names_toolkit = true;
        if (const auto root = stand_in_for_toolkit(variables[name]); !root.empty()) variables[name] = root;
    }
    // This is where tools look when nothing names a toolkit.
    if (const auto root = names_toolkit ? "" : stand_in_for_toolkit("/usr/local/cuda"); !root.empty())
        variables["CUDA_HOME"] = root;
    for (const auto* name : {"CC", "CXX", "NVCC", "CUDACXX", "CUDAHOSTCXX"}) {
        const auto value = environment.get(name);
        const auto program = value.substr(0, value.find(' '));
        if (!is_compiler(path::name(program)) || !os::is_program(program)) continue;
        if (const auto bin = stand_ins.for_programs(path::parent(program)); !bin.empty())
            variables[name] = path::join(bin, path::name(program)) + value.substr(program.size());
    }
    variables[stand_ins_variable] = stand_ins.root;
    return environment;
}

void leave_stand_ins(Words& argv) {
    const auto* root = std::getenv(stand_ins_variable);  // NOLINT(concurrency-mt-unsafe): no thread has been started
    if (root == nullptr || !path::is_absolute(root)) return;
    auto environment = os::Environment::current();
    auto search_path = directories_on_path(environment);
    std::erase_if(search_path, [&](const std::string& directory) { return path::is_within(directory, root); });
    os::set_variable("PATH", join(search_path, ":"));
    for (const auto& [name, value] : environment.variables) {
        if (name != "PATH" && contains(value, root)) os::set_variable(name, with_real_paths(value, root));
    }
    for (auto& word : argv) word = with_real_paths(word, root);
}

}  // namespace cudac::driver
