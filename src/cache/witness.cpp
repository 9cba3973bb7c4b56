#include "cache/witness.hpp"

#include "cache/twins.hpp"
#include "os/path.hpp"
#include "support/error.hpp"
#include "support/record.hpp"

namespace cudac::cache {
namespace {

// Digests of files above the first size, mostly tools, are kept in the store by stamp. Files above the second,
// such as libcublasLt, would take longer to read than the link that uses them: their stamp alone stands for them.
constexpr std::uint64_t large_file = 1U << 20U;
constexpr std::uint64_t huge_file = 256U << 20U;

Digest listing_of(const std::string& directory) { return os::Hasher().add(os::list_directory(directory)).digest(); }

os::Stamp stamp_if_settled(const os::Stamp& stamp, std::int64_t now_ns) {
    return stamp.settled(now_ns) ? stamp : os::Stamp();
}

/// Files each absent path under the nearest directory that exists.
class Absences {
  public:
    explicit Absences(Facts& facts) : facts_(facts) {}

    void add(const std::string& wanted) {
        auto path = wanted;
        while (path.size() > 1 && path.ends_with('/')) path.pop_back();
        for (; !is_directory(path::parent(path)); path = path::parent(path)) {
            if (path == path::parent(path)) throw Uncacheable("the working directory is gone");
        }
        const auto [place, is_new] = exists_.try_emplace(path);
        if (is_new) place->second = os::name_exists(path);
        if (place->second) {
            // A dangling link, or a file where a directory was wanted: no directory's stamp would show their change.
            if (os::status(wanted).type != os::FileType::missing)
                throw Uncacheable(fmt::format("{} appeared during the build", wanted));
            facts_.types[wanted] = os::FileType::missing;
        } else if (is_new) {
            directory(path::parent(path)).absent.push_back(path::name(path));
        }
    }

    DirectoryFact& directory(const std::string& path) {
        is_directory(path);
        auto& fact = facts_.directories[path];
        fact.stamp = stamp_if_settled(statuses_[path].stamp, now_ns_);
        return fact;
    }

  private:
    bool is_directory(const std::string& path) {
        const auto [place, is_new] = statuses_.try_emplace(path);
        if (is_new) place->second = os::status(path);
        return place->second.type == os::FileType::directory;
    }

    Facts& facts_;
    std::int64_t now_ns_ = os::file_clock_ns();
    std::map<std::string, os::FileStatus> statuses_;
    std::map<std::string, bool> exists_;
};

std::string check_directory(const std::string& path, DirectoryFact& fact) {
    const auto now_ns = os::file_clock_ns();
    const auto status = os::status(path);
    if (status.type == os::FileType::directory && status.stamp == fact.stamp) return "";
    for (const auto& name : fact.absent) {
        if (const auto file = path::join(path, name); os::name_exists(file)) return file + " appeared";
    }
    if (fact.listing && *fact.listing != listing_of(path)) return fmt::format("the directory {} changed", path);
    fact.stamp = stamp_if_settled(status.stamp, now_ns);
    return "";
}

}  // namespace

std::optional<Digest> Witness::digest_at(const std::string& path, const os::Stamp& stamp) {
    {
        const std::lock_guard lock(small_mutex_);
        if (const auto found = known_.find(path); found != known_.end() && found->second.stamp == stamp)
            return found->second.digest;
    }
    const bool is_large = stamp.size > large_file;
    const auto key = is_large ? os::Hasher().add("digest").add(record::encode(stamp)).digest() : Digest();
    std::unique_lock one_at_a_time(large_mutex_, std::defer_lock);
    std::optional<Digest> digest;
    if (is_large) {
        one_at_a_time.lock();
        digest = record::decode<Digest>(store_.read(Shelf::note, key).value_or(""));
    }
    const bool settled = stamp.settled(os::file_clock_ns());
    if (!digest) {
        try {
            digest = os::digest_of_file(path);
        } catch (const Failure&) {
            return std::nullopt;
        }
        if (os::status(path).stamp != stamp) return std::nullopt;
        if (is_large && settled) store_.write(Shelf::note, key, record::encode(*digest));
    }
    const std::lock_guard lock(small_mutex_);
    if (settled) known_[path] = {stamp, digest};
    return digest;
}

std::optional<Digest> Witness::value_of(const std::string& variable) const {
    const auto value = environment_.find(variable);
    return value ? std::optional(os::digest_of(*value)) : std::nullopt;
}

void Witness::observe_file(Facts& facts, const std::string& path, const os::Stamp& opened, std::int64_t started_ns) {
    const auto now = os::status(path);
    if (now.type == os::FileType::other) throw Uncacheable(fmt::format("{} is not a regular file", path));
    // A file written within a clock tick of its reading can change again and keep its stamp.
    if (now.stamp != opened || !opened.settled(started_ns))
        throw Uncacheable(fmt::format("{} changed during the build", path));
    auto& fact = facts.files[path];
    fact.stamp = opened;
    if (opened.size > huge_file) return;
    fact.digest = digest_at(path, opened);
    if (!fact.digest) throw Uncacheable(fmt::format("{} changed during the build", path));
}

void Witness::observe_variable(Facts& facts, const std::string& name) const {
    // cudac sets or checks these itself, or they shape nothing that is sent down a pipe.
    const bool is_irrelevant =
        is_one_of(name, {"PATH", "PWD", "OLDPWD", "TMPDIR", "TMP", "TEMP", "MAKEFLAGS", "MAKELEVEL", "MFLAGS", "TERM",
                         "COLORTERM", "COLUMNS", "HOME", "SHLVL", "_"}) ||
        name.starts_with("CUDAC_");
    if (!is_irrelevant) facts.variables[name] = value_of(name);
}

/// An interpreter copies the whole environment, so what a wrapper script uses of it must be read from its text.
void Witness::observe_script(Facts& facts, const std::string& path) const {
    const auto text = os::read_head(path, large_file);
    for (auto start = text.begin(); start != text.end();) {
        const auto end = std::find_if_not(start, text.end(), is_word_character);
        const std::string name(start, end);
        const bool is_upper_case =
            name != lower(name) && std::none_of(start, end, [](char c) { return c >= 'a' && c <= 'z'; });
        if (!name.empty() && (is_upper_case || contains("${", *(start - 1)))) observe_variable(facts, name);
        start = name.empty() ? start + 1 : end;
    }
}

void Witness::observe_program(Facts& facts, const std::string& program, const os::Trace& trace,
                              const std::string& search_path) {
    const auto found = os::find_program(program, search_path);
    if (found.empty()) return;
    observe_file(facts, found, os::status(found).stamp, trace.started_ns);
    if (os::read_head(found, 2) == "#!") {
        observe_script(facts, found);
    } else if (!trace.started.contains(os::real_path(found))) {
        throw Uncacheable(fmt::format("{} cannot be traced; it may be statically linked", found));
    }
    // collect2 searches PATH for the linker itself, and then runs it by its whole path.
    if (const auto name = path::name(program); os::find_program(name, search_path) == found)
        facts.programs[name] = found;
}

Facts Witness::observe(const os::Trace& trace, const std::string& search_path, Sensitivity sensitivity,
                       const std::function<bool(const std::string&)>& is_private) {
    if (!trace.gap.empty()) throw Uncacheable("a tool " + trace.gap);
    if (sensitivity.preprocesses && trace.used_clock) throw Uncacheable("the source uses the date or time");
    const auto matters = [&](const std::string& path) {
        const bool is_system = starts_with_any(path, {"/proc/", "/sys/", "/dev/"}) && !path.starts_with("/dev/shm/");
        return !is_system && !is_private(path);
    };
    for (const auto& path : trace.written) {
        if (matters(path)) throw Uncacheable("a tool wrote " + path);
    }
    Facts facts;
    Absences absences(facts);
    for (const auto& [path, stamp] : trace.read) {
        if (matters(path)) observe_file(facts, path, stamp, trace.started_ns);
    }
    // gcc opens a system header by its real path, which hides a link on the way that may be switched.
    for (const auto& [path, stamp] : trace.resolved) {
        if (!sensitivity.preprocesses || !matters(path)) continue;
        observe_file(facts, path, stamp, trace.started_ns);
        // The result then names this checkout's file, so another checkout's copy must not pass for it.
        if (!path::is_absolute(path) && !trace.read.contains(path)) facts.files[path].digest.reset();
    }
    for (const auto& path : sensitivity.preprocesses ? twin_headers(facts) : Words()) facts.files[path].digest.reset();
    for (const auto& path : trace.absent) {
        if (matters(path)) absences.add(path);
    }
    for (const auto& path : trace.listed) {
        if (!matters(path)) continue;
        auto& directory = absences.directory(path);
        directory.listing = listing_of(path);
        if (!os::status(path).stamp.settled(trace.started_ns))
            throw Uncacheable(fmt::format("{} changed during the build", path));
    }
    for (const auto& path : trace.probed) {
        const bool is_here = path == "." || path == environment_.get("PWD");
        if (!matters(path) || is_here || facts.files.contains(path)) continue;
        const auto status = os::status(path);
        facts.types[path] = status.type;
        if (!sensitivity.to_file_dates || status.type != os::FileType::regular) continue;
        if (!status.stamp.settled(trace.started_ns))
            throw Uncacheable(fmt::format("{} changed during the build", path));
        facts.dates[path] = {status.stamp.size, status.stamp.modified_ns};
    }
    for (const auto& program : trace.programs) observe_program(facts, program, trace, search_path);
    for (const auto& [name, found] : facts.programs) {
        for (const auto& candidate : os::program_candidates(name, search_path)) {
            if (candidate == found) break;
            if (os::status(candidate).type == os::FileType::missing) absences.add(candidate);
        }
    }
    for (const auto& name : trace.variables) observe_variable(facts, name);
    for (auto& [path, directory] : facts.directories) std::sort(directory.absent.begin(), directory.absent.end());
    return facts;
}

std::string Witness::check_file(const std::string& path, FileFact& fact, Verdict& verdict) {
    const auto status = os::status(path);
    if (status.type != os::FileType::regular) return path + " is gone";
    if (status.stamp == fact.stamp) return "";
    const auto now_ns = os::file_clock_ns();
    if (!fact.digest || status.stamp.size > huge_file || digest_at(path, status.stamp) != fact.digest)
        return path + " changed";
    fact.stamp = stamp_if_settled(status.stamp, now_ns);
    verdict.restamped = true;
    return "";
}

Witness::Verdict Witness::check(Facts& facts, const std::string& search_path) {
    Verdict verdict;
    const auto each = [&](auto first, auto last, const auto& change_of) {
        for (; first != last && verdict.change.empty(); ++first)
            verdict.change = change_of(first->first, first->second);
    };
    each(facts.variables.begin(), facts.variables.end(), [&](const auto& name, const auto& value) {
        return value_of(name) == value ? "" : fmt::format("the variable {} changed", name);
    });
    each(facts.programs.begin(), facts.programs.end(), [&](const auto& name, const auto& found) {
        return search_path.empty() || os::find_program(name, search_path) == found
                   ? ""
                   : fmt::format("PATH finds another {}", name);
    });
    // Backwards, since relative paths, which are the ones that people edit, sort last.
    each(facts.files.rbegin(), facts.files.rend(),
         [&](const auto& path, auto& fact) { return check_file(path, fact, verdict); });
    for (const auto& path : verdict.restamped&& verdict.change.empty() ? twin_headers(facts) : Words())
        verdict.change = path + " is now a copy of another header";
    each(facts.directories.begin(), facts.directories.end(), check_directory);
    each(facts.dates.begin(), facts.dates.end(), [](const auto& path, const auto& date) {
        const auto stamp = os::status(path).stamp;
        return DateFact{stamp.size, stamp.modified_ns} == date
                   ? ""
                   : fmt::format("the date of {}, which line tables record, changed", path);
    });
    each(facts.types.begin(), facts.types.end(),
         [](const auto& path, auto type) { return os::status(path).type == type ? "" : path + " changed"; });
    return verdict;
}

}  // namespace cudac::cache
