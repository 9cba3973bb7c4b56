// AWS's Signature Version 4. libcurl can sign too, but only from 7.87 on as S3 wants it, and before 7.75 it sends the
// secret key as a password instead. So libcurl is given only these headers, and never the key.
#pragma once

#include <cstdint>

#include "support/text.hpp"

namespace cudac::aws {

struct Keys {
    std::string id;  ///< Empty for anonymous requests.
    std::string secret = {};
    std::string session_token = {};
    std::int64_t expiry_s = 0;  ///< Since 1970; 0 if they do not expire.

    static auto fields(auto& self) { return std::tie(self.id, self.secret, self.session_token, self.expiry_s); }
};

struct Request {
    std::string method;
    std::string url;  ///< Percent-encoded, with no query.
    Words headers = {};
    std::string body = {};
    bool is_local = false;  ///< It goes to this machine's own host, and so through no proxy.
};

/// The headers that sign the request. For S3 they leave out the body, since each entry carries its own checksum.
Words signing_headers(const Request& request, const Keys& keys, std::string_view region, std::string_view service,
                      std::int64_t now_s);

}  // namespace cudac::aws
