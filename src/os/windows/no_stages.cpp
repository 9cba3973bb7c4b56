// On Windows every call goes to nvcc whole. What only the stage graph and its cache use is absent.
#include "os/build_origin.hpp"
#include "os/cuda_driver.hpp"
#include "os/file_system.hpp"
#include "os/interception.hpp"
#include "os/jobserver.hpp"
#include "os/lock.hpp"
#include "os/machine.hpp"
#include "os/shared_directory.hpp"
#include "os/signals.hpp"
#include "os/slots.hpp"
#include "os/trace.hpp"
#include "os/url.hpp"
#include "support/error.hpp"

namespace cudac::os {
namespace {

[[noreturn]] void absent() { throw NotUnderstood(SharedDirectory::obstacle()); }

}  // namespace

std::string SharedDirectory::obstacle() { return "cudac runs no stages of its own on Windows"; }
SharedDirectory::SharedDirectory(const std::string& /*path*/) { absent(); }
void SharedDirectory::attach(Launch& /*launch*/) const { absent(); }

std::string install_interceptor(const Words& /*directories*/) { absent(); }
std::string install_recorder(const Words& /*directories*/) { absent(); }
std::vector<Words> commands_of_ancestors() { return {}; }
bool is_out_of_interceptors_reach(const std::string& /*program*/) { absent(); }
Url read_url(const std::string& /*text*/) { absent(); }
BuildOrigin origin_among_ancestors() { return {}; }
Tracer::Tracer() { absent(); }
TraceLog Tracer::attach(Launch& /*launch*/, const std::string& /*log*/, const std::string& /*for_child*/) const {
    absent();
}
const Digest& Tracer::library() { absent(); }
Trace read_trace(const TraceLog& /*log*/) { absent(); }
Trace collect_trace(const TraceLog& /*log*/) { absent(); }
std::string link_target(const std::string& /*path*/) { absent(); }
bool may_have_pinned_times(const std::string& /*path*/, const Stamp& /*stamp*/) { absent(); }
bool does_stamp_follow_content(const std::string& /*path*/, const Stamp& /*stamp*/) { absent(); }
void write_back(const std::string& /*path*/) { absent(); }
bool is_open_for_writing(const std::string& /*path*/) { absent(); }
std::uint64_t huge_page_bytes() { absent(); }
std::uint64_t free_bytes(const std::string& /*directory*/) { absent(); }
bool is_own(const std::string& /*path*/) { return true; }
bool is_private(const std::string& /*path*/) { absent(); }
void leave_caller() { absent(); }
bool allows_programs(const std::string& /*directory*/) { return true; }
void remove_abandoned_directories(const std::string& /*parent*/) {}
bool FileLock::is_holder_suspended(const std::string& /*path*/) { return false; }

std::uint64_t memory_of_tree_kb(int /*root*/) { absent(); }

Slot::Slot(const std::string& /*path*/, std::uint32_t /*table*/) { absent(); }
void Slot::release() const { absent(); }
unsigned session_id() { absent(); }
unsigned Slot::others() const { absent(); }
std::string affinity_identity() { absent(); }
void inherit_access(const std::string& /*path*/, bool /*may_share*/) {}
Memory memory(const std::string& /*root*/) { absent(); }
std::uint64_t out_of_memory_kills() { absent(); }
std::uint64_t Process::memory_kb() const { return id_ == 0 ? 0 : exit_.peak_rss_kb; }
bool is_kill_signal(int /*signal*/) { absent(); }

std::unique_ptr<Jobserver> Jobserver::connect(const std::string& /*makeflags*/) { return nullptr; }
Jobserver::~Jobserver() = default;
std::optional<char> Jobserver::try_take() { absent(); }
void Jobserver::give_back(char /*token*/) { absent(); }

bool update_small_file(const std::string& /*path*/, const std::function<std::string(std::string_view)>& /*change*/) {
    return false;
}
std::string cuda_driver_fingerprint(const Environment& /*environment*/) { return ""; }

}  // namespace cudac::os
