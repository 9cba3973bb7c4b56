#include "os/signals.hpp"

#include <atomic>

#include "support/error.hpp"

namespace cudac::os {
namespace {

std::atomic<int> received_signal;

}  // namespace

void note_signal(int signal) { received_signal = signal; }

int pending_signal() { return received_signal; }

int take_pending_signal() { return received_signal.exchange(0); }

void throw_if_interrupted() {
    if (pending_signal() != 0) throw Interrupted();
}

}  // namespace cudac::os
