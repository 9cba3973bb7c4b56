#include "snapshot/head_store.hpp"

#include <cstring>

#include "os/machine.hpp"
#include "os/path.hpp"
#include "support/log.hpp"
#include "support/record.hpp"

namespace cudac::snapshot {
namespace {

constexpr std::string_view summary_name = "summary";
constexpr std::string_view record_name = "record";
constexpr std::string_view used_name = "used";
constexpr std::string_view lock_suffix = ".lock";

/// The table of sightings and refusals holds a small value under each digest. A newer digest may push out an older one.
class TableEntry {
  public:
    static constexpr unsigned value_bits = 32;

    TableEntry(const SharedNumbers& table, const Digest& digest) : table_(table) {
        constexpr std::size_t slots = 1U << 17U;
        std::array<std::uint32_t, 2> words{};
        std::memcpy(words.data(), digest.bytes.data(), sizeof words);
        index_ = words[0] % slots;
        check_ = words[1] | 1U;
    }

    [[nodiscard]] std::optional<std::uint32_t> get() const {
        const auto number = table_.get(index_);
        return number >> value_bits == check_ ? std::optional(static_cast<std::uint32_t>(number)) : std::nullopt;
    }
    void set(std::uint32_t value) const { table_.set(index_, check_ << value_bits | value); }

  private:
    const SharedNumbers& table_;
    std::size_t index_ = 0;
    std::uint64_t check_ = 0;
};

std::uint64_t now_s() { return static_cast<std::uint64_t>(os::wall_clock_ns() / 1'000'000'000); }

Digest latest_key(const std::string& scope) { return os::Hasher().add(scope).add("latest compile").digest(); }

Digest busy_key(const std::string& scope) { return os::Hasher().add(scope).add("busy until").digest(); }

bool is_held(const std::string& lock) { return os::name_exists(lock) && !os::FileLock::try_take(lock); }

bool is_being_precompiled(const std::string& head) {
    return os::is_file(path::join(head, header_name)) && !os::is_file(path::join(head, protocol::finished_name)) &&
           !os::is_file(path::join(head, protocol::failed_name));
}

/// The record is taken before the compiler runs, and a header may have shadowed another just meanwhile.
bool was_precompiled_from(const std::string& head, const cache::Dependencies& dependencies) {
    if (!os::is_file(path::join(head, header_name))) return true;
    const auto trace = os::read_trace({path::join(head, trace_name)});
    return !trace.has_failed_write && std::all_of(trace.read.begin(), trace.read.end(), [&](const auto& file) {
        return starts_with_any(file.first, {"/proc/", "/sys/", "/dev/", head}) ||
               dependencies.files.contains(file.first);
    });
}

}  // namespace

HeadStore::HeadStore(const std::string& cache_directory, std::uint64_t max_memory)
    : root_(heads_directory()),
      scope_(fmt::format("{:.8}-", os::digest_of(os::real_path(cache_directory)).hex())),
      prefix_(heads_prefix() + scope_),
      budget_kb_(max_memory / 1024),
      table_(root_.empty() ? "" : path::join(root_, "seen")) {}

std::string HeadStore::obstacle() const {
    if (root_.empty()) return "this user has no directory of their own in /tmp";
    return budget_kb_ == 0 ? "resume.max_memory is 0" : "";
}

std::string HeadStore::directory_of(const Digest& key) const {
    return fmt::format("{}/{}{:.32}", root_, prefix_, key.hex());
}

void HeadStore::note_sightings(std::vector<Candidate>& candidates, std::string_view subject,
                               const std::string& source) const {
    constexpr std::uint32_t several = 0;
    const auto own = static_cast<std::uint32_t>(std::hash<std::string>()(source)) | 1U;
    for (auto& each : candidates) {
        const auto entry_for = [&](std::string_view fact) {
            return TableEntry(table_, os::Hasher().add(scope_).add(subject).add(each.cut.digest).add(fact).digest());
        };
        const auto entry = entry_for("sources");
        const auto earlier = entry.get();
        each.was_seen_elsewhere = earlier && earlier != own;
        each.was_seen = each.is_shared ? each.was_seen_elsewhere : earlier.has_value();
        if (earlier != own && earlier != several) entry.set(earlier ? several : own);
        if (!each.is_precompiled) continue;
        const auto count = entry_for("count");
        each.sightings = count.get().value_or(0);
        count.set(each.sightings + 1);
        const auto here = entry_for(source);
        each.was_seen_here = here.get().has_value();
        here.set(1);
    }
}

void HeadStore::survey(std::vector<Candidate>& candidates) const {
    const auto names = os::list_directory(root_);
    const auto is_listed = [&](const std::string& name) {
        return std::binary_search(names.begin(), names.end(), name);
    };
    std::array<bool, 2> has_refusal{};
    for (auto& each : candidates) {
        const auto directory = directory_of(each.key);
        const auto name = path::name(directory);
        const bool is_kept = is_listed(name) && keeper_of(directory);
        auto& refused = has_refusal.at(each.is_shared ? 1 : 0);
        if (is_kept && os::is_file(path::join(directory, protocol::failed_name))) refused = true;
        each.is_refused = refused = refused || is_refused(each.key);
        each.is_being_made = is_kept ? is_being_precompiled(directory)
                                     : is_listed(fmt::format("{}{}", name, lock_suffix)) && is_claimed(each.key);
        each.exists = is_kept && !each.is_being_made && !each.is_refused;
    }
}

void HeadStore::refuse(const Digest& key, std::uint64_t seconds) const {
    TableEntry(table_, os::Hasher().add(scope_).add(key).digest()).set(static_cast<std::uint32_t>(now_s() + seconds));
}

bool HeadStore::is_refused(const Digest& key) const {
    return TableEntry(table_, os::Hasher().add(scope_).add(key).digest()).get().value_or(0) > now_s();
}

bool HeadStore::is_rebuild_under_way(const std::string& source) const {
    constexpr std::size_t several = 3;
    constexpr std::uint64_t recent_s = 120;
    std::set<std::string> others;
    for (const auto& head : list()) {
        if (!head.summary.is_shared && !head.was_used && head.idle_s < recent_s && head.summary.source != source)
            others.insert(head.summary.source);
    }
    return others.size() >= several;
}

bool HeadStore::begin_compile(std::uint32_t number) const {
    constexpr std::uint64_t longest_compile_s = 3600;
    const TableEntry busy_until(table_, busy_key(scope_));
    const bool is_alone = busy_until.get().value_or(0) < now_s();
    busy_until.set(static_cast<std::uint32_t>(now_s() + longest_compile_s));
    TableEntry(table_, latest_key(scope_)).set(number);
    return is_alone;
}

void HeadStore::end_compile(std::uint32_t number) const {
    if (is_latest_compile(number)) TableEntry(table_, busy_key(scope_)).set(static_cast<std::uint32_t>(now_s() + 1));
}

bool HeadStore::is_latest_compile(std::uint32_t number) const {
    return TableEntry(table_, latest_key(scope_)).get() == number;
}

void HeadStore::forget_compiles() const {
    for (const auto& key : {latest_key(scope_), busy_key(scope_)}) TableEntry(table_, key).set(0);
}

std::optional<os::FileLock> HeadStore::try_claim(const Digest& key) const {
    auto lock = os::FileLock::try_take(directory_of(key).append(lock_suffix));
    return lock && keeper_of(directory_of(key)) ? std::nullopt : std::move(lock);
}

bool HeadStore::is_claimed(const Digest& key) const {
    const auto lock = directory_of(key).append(lock_suffix);
    return is_held(lock) && !os::FileLock::is_holder_suspended(lock);
}

bool HeadStore::create(const Digest& key, const Summary& summary, const Record& record) const {
    constexpr std::size_t most_heads = 64;
    // A head that has just been used or made is likely to be used again, and is not given up for a new one.
    constexpr std::uint64_t used_grace_s = 120;
    constexpr std::uint64_t new_grace_s = 20;
    const auto memory = os::memory();
    if (summary.memory_kb > budget_kb_ || memory.available_kb < summary.memory_kb + memory.total_kb / 5) return false;

    // The summary comes first, so that two builds which make room at once count each other's head.
    const auto directory = directory_of(key);
    os::remove_tree(directory);
    os::make_directory(directory, os::Access::private_to_user);
    os::write_file(path::join(directory, summary_name), record::encode(summary));
    const auto heads = list();
    auto count = heads.size();
    std::uint64_t total_kb = 0;
    for (const auto& head : heads) total_kb += head.summary.memory_kb;
    const auto fits = [&] { return total_kb <= budget_kb_ && count <= most_heads; };
    for (const auto& head : heads) {
        if (fits() || head.directory == directory || head.idle_s < (head.was_used ? used_grace_s : new_grace_s))
            continue;
        remove_head(head.directory);
        total_kb -= head.summary.memory_kb;
        --count;
    }
    if (fits())
        os::write_file(path::join(directory, record_name), record::encode(record));
    else
        os::remove_tree(directory);
    return fits();
}

std::optional<Record> HeadStore::open(const Digest& key, cache::DependencyTracker& tracker,
                                      const cache::Situation& situation) const {
    auto record = record::decode<Record>(os::read_file_or_nothing(path::join(directory_of(key), record_name)));
    if (!record || (!was_used(key) && !was_precompiled_from(directory_of(key), record->dependencies)))
        return std::nullopt;
    // The tool remembers the dates of what it has read, so a file with a new date and the old content counts as
    // changed.
    const auto verdict = tracker.check(record->dependencies, situation);
    if (verdict.change.empty() && verdict.restamped == 0) {
        tracker.remember(record->dependencies);
        return record;
    }
    log::debug("a head is out of date: {}", verdict.change.empty() ? "a file has a new date" : verdict.change);
    return std::nullopt;
}

void HeadStore::note_use(const Digest& key) const {
    os::open_file(path::join(directory_of(key), used_name), os::Opening::to_create);
    os::touch(directory_of(key));
}

bool HeadStore::was_used(const Digest& key) const { return os::is_file(path::join(directory_of(key), used_name)); }

std::vector<Listed> HeadStore::list() const {
    std::vector<Listed> heads;
    for (const auto& name : root_.empty() ? Words() : os::list_directory(root_)) {
        const auto directory = path::join(root_, name);
        if (name.ends_with(lock_suffix)) is_held(directory);
        const auto status = os::status(directory);
        if (status.type != os::FileType::directory) continue;
        // A maker gives up its lock only once the keeper listens.
        const bool is_being_made = is_held(directory + std::string(lock_suffix));
        const auto keeper = keeper_of(directory);
        if (!keeper && !is_being_made) {
            os::remove_tree(directory);
            continue;
        }
        auto summary = record::decode<Summary>(os::read_file_or_nothing(path::join(directory, summary_name)));
        if (!summary || !contains(name, '-' + scope_)) continue;
        const bool is_ready = keeper && !is_being_precompiled(directory);
        if (const auto size = os::status(path::join(directory, precompiled_name)).stamp.size; is_ready && size > 0)
            summary->memory_kb = size / 1024;
        const auto used_s = std::min(static_cast<std::uint64_t>(status.stamp.modified_ns / 1'000'000'000), now_s());
        heads.push_back({directory, *summary, keeper.value_or(0), now_s() - used_s,
                         os::is_file(path::join(directory, used_name)), is_ready});
    }
    std::sort(heads.begin(), heads.end(),
              [](const Listed& left, const Listed& right) { return left.idle_s > right.idle_s; });
    return heads;
}

}  // namespace cudac::snapshot
