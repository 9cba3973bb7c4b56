#include "cache/store.hpp"

#include "os/lock.hpp"
#include "os/path.hpp"
#include "support/error.hpp"

namespace cudac::cache {
namespace {

constexpr std::string_view tag_text =
    "Signature: 8a477f597d28d172789f06886806bc55\n# cudac's cache, which backups can leave out.\n";

Counters read_counters(std::string_view text) {
    Counters counters;
    for (const auto& line : split(text, "\n")) {
        const auto space = line.find(' ');
        const auto number = to_number(line.substr(0, space));
        if (number && space != std::string::npos) counters[line.substr(space + 1)] = *number;
    }
    return counters;
}

Counters change_counters(const std::string& root, const std::function<void(Counters&)>& change) {
    Counters counters;
    os::update_small_file(path::join(root, counters_file), [&](std::string_view before) {
        if (before.empty()) os::inherit_access(path::join(root, counters_file), true);
        counters = read_counters(before);
        change(counters);
        std::string after;
        for (const auto& [name, number] : counters) after += fmt::format("{} {}\n", number, name);
        return after;
    });
    return counters;
}

/// A sink's own failure says nothing about the entry that it was being given.
struct SinkFailure : Failure {
    using Failure::Failure;
};

}  // namespace

std::string Store::path_of(EntryKind kind, const Digest& key) const {
    const auto hex = key.hex();
    return fmt::format("{}/{}/{}.{}", root_, hex.substr(0, 2), hex, static_cast<char>(kind));
}

/// The cache's own directory is private, unless the user made it otherwise. What is inside follows it.
void Store::make_folder(const std::string& folder) const {
    if (os::is_directory(folder)) return;
    if (const auto above = path::parent(folder); above != folder) make_folder(above);
    const bool is_inside = folder.starts_with(root_);
    os::make_directories(folder, is_inside || folder == directory_ ? os::Access::private_to_user : os::Access::usual);
    os::inherit_access(folder, is_inside);
}

void Store::leave_mark(const std::string& path) {
    if (prepare(path::parent(path)) && os::open_file(path, os::Opening::to_overwrite)) os::inherit_access(path, true);
}

bool Store::is_closed_to_us() const {
    return !fault().empty() && os::is_directory(root_) && !os::is_writable_directory(root_) &&
           os::list_directory(root_).empty();
}

bool Store::prepare(const std::string& folder) {
    if (directory_.empty()) return false;
    try {
        if (!os::is_directory(root_)) {
            // A directory that holds other things must not be hidden from backups.
            const bool is_ours = os::list_directory(directory_).empty();
            make_folder(root_);
            for (const auto& place : is_ours ? Words{root_, directory_} : Words{root_}) {
                os::write_file(path::join(place, tag_file), tag_text, os::Access::private_to_user);
                os::inherit_access(path::join(place, tag_file), true);
            }
        }
        make_folder(folder);
        return true;
    } catch (const Failure& error) {
        note_fault(error);
        return false;
    }
}

bool Store::put_packed(const std::string& path, const Source& packed) {
    if (!prepare(path::parent(path))) return false;
    try {
        const auto replaced = os::status(path).stamp.size;
        std::uint64_t written = 0;
        os::AtomicFile file(path, os::Access::private_to_user);
        packed([&](std::string_view piece) {
            file.write(piece);
            written += piece.size();
        });
        file.commit();
        os::inherit_access(path, true);
        const std::lock_guard lock(mutex_);
        counts_["bytes"] += written - replaced;
        return true;
    } catch (const Failure& error) {
        note_fault(error);
        return false;
    }
}

bool Store::put(EntryKind kind, const Digest& key, std::uint64_t size, const Source& content) {
    return put_packed(path_of(kind, key), [&](const os::Sink& sink) { pack(key, size, content, sink); });
}

void Store::check(EntryKind kind, const Digest& key, const std::string& path, const os::Sink& content) {
    os::Hasher hasher;
    unpack(
        key, kind == EntryKind::file ? largest_file : largest_record,
        [&](const os::Sink& sink) { os::read_pieces(path, sink); },
        [&](std::string_view piece) {
            if (kind == EntryKind::file) hasher.update(piece);
            content(piece);
        });
    if (kind == EntryKind::file && hasher.digest() != key) throw Failure("a cached file has the wrong digest");
}

bool Store::get(EntryKind kind, const Digest& key, const os::Sink& content) {
    const auto path = path_of(kind, key);
    if (directory_.empty() || !os::is_file(path)) return false;
    try {
        check(kind, key, path, content);
        os::touch(path);
        return true;
    } catch (const SinkFailure&) {
        return false;
    } catch (const Failure& error) {
        note_fault(error);
        if (os::remove_file(path)) count("damaged entries removed");
        return false;
    }
}

std::optional<std::string> Store::read(EntryKind kind, const Digest& key) {
    std::string bytes;
    if (!get(kind, key, [&](std::string_view piece) { bytes += piece; })) return std::nullopt;
    return bytes;
}

void Store::write(EntryKind kind, const Digest& key, std::string_view bytes) {
    if (bytes.size() <= largest_record) put(kind, key, bytes.size(), [&](const os::Sink& sink) { sink(bytes); });
}

bool Store::put_file(const Digest& digest, const std::string& path) {
    {
        const std::lock_guard lock(mutex_);
        if (stored_files_.contains(digest.bytes)) return true;
    }
    const auto size = os::status(path).stamp.size;
    // One that is there already is read, so that a damaged one is replaced now.
    if (!has_file(digest) && (size > largest_file || !put(EntryKind::file, digest, size, [&](const os::Sink& sink) {
                                  os::read_pieces(path, sink);
                              }))) {
        return false;
    }
    const std::lock_guard lock(mutex_);
    stored_files_.insert(digest.bytes);
    return true;
}

bool Store::get_file(const Digest& digest, const std::string& destination, os::Access access) {
    try {
        os::AtomicFile file(destination, access);
        const bool whole = get(EntryKind::file, digest, [&](std::string_view piece) {
            try {
                file.write(piece);
            } catch (const Failure& error) {
                throw SinkFailure(error.what());
            }
        });
        if (!whole) return false;
        // The assembler does not hurry its output to the disk either.
        file.commit(os::rename_without_flush);
        const std::lock_guard lock(mutex_);
        stored_files_.insert(digest.bytes);
        return true;
    } catch (const Failure&) {
        return false;
    }
}

bool Store::adopt_file(const Digest& digest, const std::string& packed) {
    check(EntryKind::file, digest, packed, [](std::string_view) {});
    return put_packed(path_of(EntryKind::file, digest), [&](const os::Sink& sink) { os::read_pieces(packed, sink); });
}

std::string Store::lock_path(const Digest& key) {
    const auto folder = path::join(root_, locks_folder);
    return prepare(folder) ? path::join(folder, key.hex()) : "";
}

void Store::count(const std::string& name, std::uint64_t amount) {
    const std::lock_guard lock(mutex_);
    if (amount > 0) counts_[name] += amount;
}

Counters Store::save_counters() {
    if (counts_.empty() || !prepare(root_)) return {};
    return change_counters(root_, [&](Counters& counters) {
        for (const auto& [name, number] : std::exchange(counts_, {})) counters[name] += number;
    });
}

Counters Store::counters() const { return read_counters(os::read_file_or_nothing(path::join(root_, counters_file))); }

void Store::zero_counters() {
    if (!os::is_directory(root_)) return;
    change_counters(root_, [](Counters& counters) { counters = {{"bytes", counters["bytes"]}}; });
}

void Store::correct_size(std::uint64_t counted, std::uint64_t found) {
    change_counters(root_, [&](Counters& counters) {
        auto& bytes = counters["bytes"];
        bytes = found + (bytes - std::min(bytes, counted));
    });
}

void Store::note_fault(const std::exception& error) {
    const std::lock_guard lock(mutex_);
    if (fault_.empty()) fault_ = error.what();
}

std::string Store::fault() const {
    const std::lock_guard lock(mutex_);
    return fault_;
}

}  // namespace cudac::cache
