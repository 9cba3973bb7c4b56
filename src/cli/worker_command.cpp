#include "cli/commands.hpp"
#include "driver/session.hpp"
#include "execute/worker.hpp"

namespace cudac::cli {

int worker_command() {
    const driver::Session session({"cache.remote="}, true, {});
    execute::serve_one_request(session.context);
    return 0;
}

}  // namespace cudac::cli
