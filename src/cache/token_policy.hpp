// Whether the shared cache's token may go to an address. A checkout's cudac.ini can name any server.
#pragma once

#include "os/environment.hpp"

namespace cudac::cache {

struct TokenDecision {
    bool may_send = true;
    Words warnings;
};

/// `users_url` is the cache.remote that the user's own settings give, leaving the checkout's aside.
TokenDecision decide_on_token(const std::string& url, const std::string& users_url, const os::Environment& environment);

}  // namespace cudac::cache
