// The half of the dependency tracker that turns a trace into dependencies.
#include "cache/header_copies.hpp"
#include "cache/known_programs.hpp"
#include "cache/library_search.hpp"
#include "cache/real_paths.hpp"
#include "cache/tracker.hpp"
#include "cache/variables.hpp"
#include "os/file_system.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"

namespace cudac::cache {
namespace {

/// What allocators, thread pools and shells look at as they start, and the tools' own streams.
bool is_harmless_system_file(std::string_view path) {
    return is_one_of(path, {"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/stdin",
                            "/dev/stdout", "/dev/stderr", "/proc/meminfo", "/proc/cpuinfo", "/proc/stat",
                            "/proc/mounts", "/proc/filesystems", "/proc/self", os::Tracer::library_path}) ||
           starts_with_any(path, {"/proc/self/exe", "/proc/self/maps", "/proc/self/stat", "/proc/self/auxv",
                                  "/proc/self/cgroup", "/proc/self/mount", "/proc/sys/vm/", "/sys/devices/system/cpu",
                                  "/sys/devices/system/node", "/sys/kernel/mm/", "/sys/fs/cgroup", "/sys/fs/selinux"});
}

bool is_system_path(std::string_view path) {
    return starts_with_any(path, {"/proc/", "/sys/", "/dev/"}) && !path.starts_with("/dev/shm/");
}

[[noreturn]] void changed_during_build(const std::string& path) {
    throw Uncacheable(path + " changed during the build");
}

class Observer {
  public:
    Observer(const os::Trace& trace, const os::Environment& environment, FileDigests& digests,
             const IsPrivate& is_private)
        : trace_(trace), environment_(environment), digests_(digests), is_private_(is_private) {}

    Dependencies observe(const os::Environment& tool_environment, Sensitivity sensitivity) {
        refuse_gaps(sensitivity);
        for (const auto& [path, stamp] : trace_.read) {
            if (counts(path)) add_file(path, stamp);
        }
        refuse_side_effects();
        if (sensitivity.preprocesses) add_header_copies(found_, trace_.read);
        add_resolved_paths(sensitivity);
        for (const auto& path : trace_.absent) {
            if (is_ordinary(path) || (!is_private_(path) && !is_harmless_system_file(path) && !names_descriptor(path)))
                add_absence(path);
        }
        add_listings();
        for (const auto& program : trace_.programs) add_program(program, tool_environment.get("PATH"));
        add_probes(sensitivity);
        add_shadowing_libraries(tool_environment.get("LD_LIBRARY_PATH"));
        add_variables();
        if (sensitivity.to_unknown_programs) require_known_programs();
        if (trace_.is_tuned_natively || trace_.read.contains("/proc/cpuinfo"))
            found_.circumstances[Circumstance::processor] = os::digest_of(os::processor_identity());
        for (auto& [path, directory] : found_.directories) std::sort(directory.absent.begin(), directory.absent.end());
        return std::move(found_);
    }

  private:
    [[nodiscard]] bool is_ordinary(const std::string& path) const {
        return !is_system_path(path) && !is_private_(path);
    }

    static bool names_descriptor(std::string_view path) { return starts_with_any(path, {"/proc/self/fd", "/dev/fd"}); }

    /// Whether the content of the file, or of the directory, is a dependency.
    [[nodiscard]] bool counts(const std::string& path) const {
        if (is_ordinary(path)) return true;
        if (is_private_(path) || is_harmless_system_file(path) || is_one_of(path, {"/proc/self/fd", "/dev/fd"}))
            return false;
        throw Uncacheable(fmt::format("a tool used {}, which may change at any time", path));
    }

    void refuse_gaps(Sensitivity sensitivity) const {
        if (!trace_.gap.empty()) throw Uncacheable("a tool " + trace_.gap);
        if (trace_.changed_directory) throw Uncacheable("a tool changed its working directory");
        if (sensitivity.preprocesses && trace_.used_clock) throw Uncacheable("the source uses the date or time");
        if (sensitivity.to_unknown_programs && script_used_clock())
            throw Uncacheable("a wrapper asked for the date or time");
    }

    [[nodiscard]] bool script_used_clock() const {
        const auto tells_time = [](const os::TracedProgram& program) {
            const auto name = path::name(program.path);
            return name == "date" || (program.used_clock && (is_shell(name) || may_use_any_variable(name)));
        };
        const auto names_clock = [&](const std::string& path) {
            return is_ordinary(path) && os::is_file(path) &&
                   contains_any(os::MappedFile(path).bytes(), {"EPOCHSECONDS", "EPOCHREALTIME"});
        };
        return std::ranges::any_of(trace_.started, tells_time) ||
               std::ranges::any_of(trace_.read_by_scripts, names_clock);
    }

    void require_known_programs() const {
        for (const auto& program : trace_.started) {
            if (!is_known_program(program.path))
                throw Uncacheable(program.path + " ran, and cudac does not know all that its work may depend on");
        }
        for (const auto& path : trace_.read_by_scripts) {
            if (!is_ordinary(path)) continue;
            const os::MappedFile script(path);
            if (const auto name = unsteady_name_in(script.bytes());
                !name.empty() && !script.bytes().starts_with("\177ELF"))
                throw Uncacheable(fmt::format("the script {} uses {}", path, name));
        }
    }

    void refuse_side_effects() const {
        for (const auto& path : trace_.written) {
            if (!is_private_(path) && !is_harmless_system_file(path) && !is_one_of(path, {"/dev/fd/1", "/dev/fd/2"}))
                throw Uncacheable("a tool wrote " + path);
        }
    }

    void add_file(const std::string& path, const os::Stamp& opened) {
        const auto now = os::status(path);
        if (now.type == os::FileType::other) throw Uncacheable(path + " is not a regular file");
        // A file written within a clock tick of its reading can change again and keep its stamp.
        if (now.stamp != opened || !opened.settled(trace_.started_ns)) changed_during_build(path);
        auto& file = found_.files[path];
        file.stamp = trusted_stamp(path, opened, trace_.started_ns);
        const bool follows_content = os::does_stamp_follow_content(path, opened);
        if (!follows_content && os::is_open_for_writing(path)) throw Uncacheable(path + " is open for writing");
        if (opened.size > huge_file && file.stamp == opened && follows_content) return;
        file.digest = digests_.at(path, opened);
        if (!file.digest) changed_during_build(path);
    }

    /// Identifies the file by its stamp (or, if that is blank, its date and real path), so that a copy with the same
    /// content does not match.
    void know_by_stamp_alone(const std::string& path) {
        auto& file = found_.files.at(path);
        if (file.stamp != os::Stamp() && os::does_stamp_follow_content(path, file.stamp)) return file.digest.reset();
        const auto stamp = os::status(path).stamp;
        found_.dates[path] = {stamp.size, stamp.modified_ns};
        found_.real_paths[path].real_path = os::real_path(path);
    }

    void add_real_path(const std::string& path) { found_.real_paths[path].real_path = resolver_.resolve(path); }

    void add_resolved_paths(Sensitivity sensitivity) {
        for (const auto& [path, stamp] : trace_.resolved) {
            if (!is_ordinary(path)) continue;
            if (stamp != os::Stamp() && os::status(path).stamp != stamp) changed_during_build(path);
            const auto& real = resolver_.resolve(path);
            const auto directory = path::parent(path);
            const bool is_plain_file = (trace_.read.contains(path) || trace_.read.contains(real)) && !os::is_link(path);
            add_real_path(is_plain_file ? directory : path);
            if (is_plain_file) found_.real_paths[directory].plain_files.push_back(path::name(path));
            // gcc then names this checkout's header by its absolute path, so another checkout's copy must not pass for
            // it.
            if (sensitivity.preprocesses && stamp != os::Stamp() && !path::is_absolute(path) &&
                !trace_.read.contains(path)) {
                add_file(path, stamp);
                know_by_stamp_alone(path);
            }
        }
    }

    const os::FileStatus& status_of(const std::string& path) {
        const auto [place, is_new] = statuses_.try_emplace(path);
        if (is_new) place->second = os::status(path);
        return place->second;
    }

    DirectoryDependency& add_directory(const std::string& path) {
        const auto [place, is_new] = found_.directories.try_emplace(path);
        if (is_new) place->second.stamp = trusted_stamp(path, status_of(path).stamp, now_ns_);
        // The kernel's own directories gain names without a change of stamp.
        if (is_system_path(path + '/')) place->second.stamp = {};
        return place->second;
    }

    /// It is filed under the nearest directory that exists.
    void add_absence(const std::string& wanted) {
        auto path = wanted;
        while (path.size() > 1 && path.ends_with('/')) path.pop_back();
        for (; status_of(path::parent(path)).type != os::FileType::directory; path = path::parent(path)) {
            if (path == path::parent(path)) throw Uncacheable("the working directory is gone");
        }
        const auto [place, is_new] = name_exists_.try_emplace(path);
        if (is_new) place->second = os::name_exists(path);
        if (place->second) {
            // This is a dangling link, or a file where a directory was wanted. No directory's stamp would show their
            // change.
            if (os::status(wanted).type != os::FileType::missing)
                throw Uncacheable(wanted + " appeared during the build");
            found_.types[wanted] = os::FileType::missing;
        } else if (is_new) {
            add_directory(path::parent(path)).absent.push_back(path::name(path));
        }
    }

    void add_listings() {
        for (const auto& path : trace_.listed) {
            if (!counts(path)) continue;
            add_directory(path).listing = digest_of_listing(path);
            if (!os::status(path).stamp.settled(trace_.started_ns)) changed_during_build(path);
        }
    }

    void add_status(const std::string& path) {
        if (const auto& status = status_of(path); status.type == os::FileType::regular)
            found_.executables[path] = status.executable;
        else
            found_.types[path] = status.type;
    }

    void add_probes(Sensitivity sensitivity) {
        for (const auto& path : trace_.denied) {
            if (!is_ordinary(path)) continue;
            if (status_of(path).type != os::FileType::missing)
                throw Uncacheable(fmt::format("a tool was not allowed to open {}", path));
            add_status(path);
        }
        std::map<std::pair<std::uint64_t, std::uint64_t>, std::string> directories;
        for (const auto& path : trace_.probed) {
            const bool is_here = path == "." || path == environment_.get("PWD");
            if (is_private_(path) || is_harmless_system_file(path) || names_descriptor(path) || is_here) continue;
            const auto& status = status_of(path);
            const bool by_script = trace_.probed_by_scripts.contains(path);
            // A script may have asked for the file's age or size, whether it can be run, or whether it is a link.
            if (by_script) add_real_path(path);
            if (by_script || !found_.files.contains(path)) add_status(path);
            if (status.type == os::FileType::directory && sensitivity.preprocesses) {
                add_real_path(path);
                const auto& first =
                    directories.try_emplace({status.stamp.device, status.stamp.inode}, path).first->second;
                if (first != path && os::real_path(first) != os::real_path(path))
                    throw Uncacheable(fmt::format("{} and {} are two mounts of one directory", first, path));
            }
            if (status.type != os::FileType::regular || found_.files.contains(path) ||
                (!by_script && !sensitivity.to_file_dates))
                continue;
            if (!status.stamp.settled(trace_.started_ns)) changed_during_build(path);
            found_.dates[path] = {status.stamp.size, status.stamp.modified_ns};
        }
    }

    void require_traced(const std::string& program) const {
        const auto real = os::real_path(program);
        if (std::none_of(trace_.started.begin(), trace_.started.end(),
                         [&](const auto& each) { return each.path == real; }))
            throw Uncacheable(program + " cannot be traced; it may be statically linked");
    }

    void add_program(const std::string& program, const std::string& search_path) {
        const auto file = os::find_program(program, search_path);
        // collect2 searches PATH for the linker itself, and then runs it by its whole path.
        const auto name = path::name(program);
        if (!file.empty() && os::find_program(name, search_path) == file) found_.programs[name] = file;
        for (const auto& candidate :
             os::program_candidates(found_.programs.contains(name) ? name : program, search_path)) {
            if (candidate == file) break;
            status_of(candidate).type == os::FileType::missing && !os::name_exists(candidate) ? add_absence(candidate)
                                                                                              : add_status(candidate);
        }
        if (file.empty() || !counts(file)) return;
        add_file(file, os::status(file).stamp);
        add_status(file);
        constexpr std::size_t longest_first_line = 256;
        const auto head = os::read_head(file, longest_first_line);
        if (!head.starts_with("#!")) return require_traced(file);
        const auto interpreter = split(head.substr(2, head.find('\n') - 2));
        require_traced(interpreter.empty() ? "/bin/sh" : interpreter[0]);
        add_real_path(interpreter.empty() ? "/bin/sh" : interpreter[0]);
        const auto is_a_shell = [](const std::string& word) { return is_shell(path::name(word)); };
        uses_any_variable_ = uses_any_variable_ || std::none_of(interpreter.begin(), interpreter.end(), is_a_shell);
    }

    /// The loader's own search is hidden from the trace, and it looks in LD_LIBRARY_PATH first.
    void add_shadowing_libraries(const std::string& library_path) {
        LibrarySearch search(library_path);
        for (const auto& library : trace_.libraries) {
            if (!is_ordinary(library) || !contains(path::name(library), ".so")) continue;
            found_.libraries[path::name(library)] = search.find(path::name(library));
            if (library_path.empty()) continue;
            for (const auto& candidate : os::program_candidates(path::name(library), library_path)) {
                if (!os::name_exists(candidate)) add_absence(candidate);
            }
        }
    }

    void add_variables() {
        for (const auto& name : trace_.variables) add_variable(found_, environment_, name);
        for (const auto& program : trace_.started)
            uses_any_variable_ = uses_any_variable_ || may_use_any_variable(path::name(program.path));
        if (uses_any_variable_) {
            found_.circumstances[Circumstance::whole_environment] = digest_of_environment(environment_);
            return;
        }
        for (const auto& path : trace_.read_by_scripts) {
            if (!is_ordinary(path)) continue;
            const os::MappedFile script(path);
            if (!script.bytes().starts_with("\177ELF")) add_script_variables(found_, environment_, script.bytes());
        }
    }

    const os::Trace& trace_;
    const os::Environment& environment_;
    FileDigests& digests_;
    const IsPrivate& is_private_;
    Dependencies found_;
    PathResolver resolver_;
    std::int64_t now_ns_ = os::file_clock_ns();
    std::map<std::string, os::FileStatus> statuses_;
    std::map<std::string, bool> name_exists_;
    bool uses_any_variable_ = false;
};

}  // namespace

Dependencies DependencyTracker::observe(const os::Trace& trace, const os::Environment& tool_environment,
                                        Sensitivity sensitivity, const IsPrivate& is_private) {
    return Observer(trace, environment_, digests_, is_private).observe(tool_environment, sensitivity);
}

}  // namespace cudac::cache
