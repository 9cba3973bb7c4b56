#include "cache/outbox.hpp"

#include <cstring>

#include "os/files.hpp"
#include "os/hasher.hpp"
#include "os/machine.hpp"
#include "os/path.hpp"

namespace cudac::cache {

std::string Outbox::path_of(const std::string& mark) const {
    return path::join(path::join(local_.root(), outbox_folder), mark);
}

std::optional<Digest> Outbox::key_of(const std::string& mark) {
    return digest_from_hex(mark.substr(0, mark.find('.')));
}

void Outbox::start_taking() {
    if (std::exchange(is_taking_, true)) return;
    // A process of another session may belong to another CI job, whose end says nothing about this one's.
    const auto build = os::Hasher()
                           .add(server_)
                           .add(local_.root())
                           .add(os::host_name())
                           .add(fmt::to_string(os::session_id()))
                           .digest();
    suffix_ = fmt::format(".{:.16}", build.hex());
    std::uint32_t table = 0;
    std::memcpy(&table, build.bytes.data(), sizeof table);
    const auto directory = os::user_runtime_directory();
    slot_.emplace(directory.empty() ? "" : path::join(directory, "uploaders"), table);
}

std::vector<Digest> Outbox::stop_taking() {
    if (!std::exchange(is_taking_, false)) return {};
    // The slot goes first, so that of two processes that stop together at least one finds itself the last.
    slot_->release();
    return slot_->others() == 0 ? take() : std::vector<Digest>();
}

std::vector<Digest> Outbox::take() {
    std::vector<Digest> keys;
    for (const auto& mark : slot_ ? marks() : Words()) {
        const auto key = key_of(mark);
        if (key && mark.ends_with(suffix_) && os::rename_file(path_of(mark), path_of(key->hex()))) keys.push_back(*key);
    }
    return keys;
}

bool Outbox::hand_over(const std::vector<Digest>& keys) {
    if (!slot_ || slot_->others() == 0) return false;
    for (const auto& key : keys) local_.leave_mark(path_of(key.hex() + suffix_));
    // A process that is still taking now will see the marks.
    if (local_.fault().empty() && slot_->others() > 0) return true;
    for (const auto& key : keys) remove(key.hex() + suffix_);
    return false;
}

}  // namespace cudac::cache
