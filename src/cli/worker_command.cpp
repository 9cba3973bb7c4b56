#include "cli/commands.hpp"
#include "driver/session.hpp"
#include "launch/worker.hpp"

namespace cudac::cli {

int worker_command() {
    const driver::Session session({"cache.remote="}, true, {});
    launch::serve_one_request(session.context);
    return 0;
}

}  // namespace cudac::cli
