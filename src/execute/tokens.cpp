#include "execute/tokens.hpp"

#include "os/files.hpp"
#include "os/machine.hpp"

namespace cudac::execute {

Tokens::Tokens(unsigned jobs, os::Jobserver* jobserver)
    : jobs_(jobs), cores_(std::max(jobs, os::usable_cores())), jobserver_(jobserver) {
    if (const auto directory = os::user_runtime_directory(); !directory.empty())
        table_ = fmt::format("{}/slots-{}", directory, os::affinity_identity());
}

std::unique_ptr<Tokens::Token> Tokens::try_take(std::uint64_t memory_kb) {
    if (are_all_taken()) return nullptr;
    // The slot is taken first and given up if need be, so that two processes cannot both see room for one.
    os::Slot slot(table_, memory_kb);
    if (running_ == 0 || find_room(slot, memory_kb)) return std::make_unique<Token>(*this, std::move(slot));
    since_crowded_.emplace();
    return nullptr;
}

std::unique_ptr<Tokens::Token> Tokens::try_take_spare(std::uint64_t memory_kb) {
    constexpr double longest_gap_ms = 200;
    auto token = try_take(memory_kb);
    if (since_crowded_ && since_crowded_->elapsed_ms() < longest_gap_ms) token.reset();
    return token;
}

bool Tokens::find_room(const os::Slot& slot, std::uint64_t memory_kb) {
    const auto others = slot.others();
    if (jobserver_ == nullptr && others.stages >= cores_) return false;
    // Running stages count in full although part of their memory is already in use, since any may yet grow.
    if (others.memory_kb + memory_kb > os::available_memory_kb()) return false;
    if (jobserver_ == nullptr) return true;
    const auto token = jobserver_->try_take();
    if (token) borrowed_.push_back(*token);
    return token.has_value();
}

void Tokens::release() {
    --running_;
    if (borrowed_.empty()) return;
    jobserver_->give_back(borrowed_.back());
    borrowed_.pop_back();
}

}  // namespace cudac::execute
