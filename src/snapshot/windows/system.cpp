// On Windows every call goes to nvcc whole, so no tool is resumed.
#include "snapshot/system.hpp"

#include "os/shared_directory.hpp"
#include "support/error.hpp"

namespace cudac::snapshot {
namespace {

[[noreturn]] void absent() { throw NotUnderstood(os::SharedDirectory::obstacle()); }

}  // namespace

ResumeChannel::ResumeChannel(os::Launch& /*launch*/, const std::string& /*run_directory*/) { absent(); }
std::optional<protocol::Message> ResumeChannel::receive() const { absent(); }
void ResumeChannel::answer(bool /*is_yes*/) const { absent(); }
const std::string& inherited_state() { absent(); }
std::string stand_in(std::size_t /*number*/) { absent(); }
bool has_one_thread(int /*process*/) { absent(); }
std::string heads_directory() { absent(); }
std::string heads_prefix() { absent(); }
bool can_listen_in(const std::string& /*directory*/) { absent(); }
std::optional<int> keeper_of(const std::string& /*head*/) { absent(); }
void remove_head(const std::string& /*head*/) { absent(); }
bool remove_heads_for_memory() { absent(); }
SharedNumbers::SharedNumbers(const std::string& /*path*/) { absent(); }
std::uint64_t SharedNumbers::get(std::size_t /*index*/) const { absent(); }
void SharedNumbers::set(std::size_t /*index*/, std::uint64_t /*value*/) const { absent(); }

}  // namespace cudac::snapshot
