#include "os/process.hpp"

#include "os/signals.hpp"

namespace cudac::os {

Exit run(const Launch& launch) {
    Process process(launch);
    while (process.pump()) throw_if_interrupted();
    auto exit = process.wait();
    if (!launch.share_streams) throw_if_interrupted();
    return exit;
}

}  // namespace cudac::os
