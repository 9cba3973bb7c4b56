// The uploads that a call did not finish, as marks in the local store. `cudac cache flush` sends any of them. One that
// was handed over is sent by another process of the same build, so that only the last process waits for the server.
#pragma once

#include "cache/store.hpp"
#include "os/slots.hpp"
#include "support/text.hpp"

namespace cudac::cache {

class Outbox {
  public:
    /// Uploads pass only between processes with the same `server`, which stands for its address and credentials.
    Outbox(Store& local, const Digest& server) : local_(local), server_(server) {}

    /// From now on others may hand uploads over to this process.
    void start_taking();
    /// Returns what was handed over, unless another process is still taking.
    std::vector<Digest> stop_taking();
    /// Each key goes to one process alone. It is kept for a flush until `note_sent`, in case that process is killed.
    std::vector<Digest> take();
    /// For a process that has stopped taking. False if no other takes them.
    bool hand_over(const std::vector<Digest>& keys);

    void keep_for_flush(const Digest& key) { local_.leave_mark(path_of(key.hex())); }
    void note_sent(const Digest& key) const { remove(key.hex()); }
    [[nodiscard]] Words marks() const { return os::list_directory(path_of("")); }
    void remove(const std::string& mark) const { os::remove_file(path_of(mark)); }
    static std::optional<Digest> key_of(const std::string& mark);

  private:
    [[nodiscard]] std::string path_of(const std::string& mark) const;

    Store& local_;
    Digest server_;
    std::string suffix_;  ///< Of the marks that this build's processes hand each other.
    std::optional<os::Slot> slot_;
    bool is_taking_ = false;
};

}  // namespace cudac::cache
