#include "os/signals.hpp"

#include <atomic>

#include "support/error.hpp"

namespace cudac::os {
namespace {

std::atomic<int> received_signal;
constexpr int cancellation = -1;

}  // namespace

void note_signal(int signal) { received_signal = signal; }

int pending_signal() { return received_signal; }

int take_pending_signal() { return received_signal.exchange(0); }

void request_cancellation() {
    int none = 0;
    received_signal.compare_exchange_strong(none, cancellation);
}

void withdraw_cancellation() {
    int requested = cancellation;
    received_signal.compare_exchange_strong(requested, 0);
}

void throw_if_interrupted() {
    if (pending_signal() != 0) throw Interrupted();
}

}  // namespace cudac::os
