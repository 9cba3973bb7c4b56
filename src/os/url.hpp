// Addresses, as libcurl reads them. So the host that cudac checks is the one that libcurl then connects to.
#pragma once

#include <string>

#include "support/text.hpp"

namespace cudac::os {

struct Url {
    std::string scheme;
    std::string host;  ///< In lower case. An IPv6 address has its brackets.
    std::string port;  ///< Empty unless the address names one.
    std::string path;  ///< As it is spelled, without the query.

    [[nodiscard]] std::string authority() const { return port.empty() ? host : host + ':' + port; }
    [[nodiscard]] bool has_numeric_host() const {
        return host.starts_with('[') || host.find_first_not_of("0123456789.") == std::string::npos;
    }
    [[nodiscard]] bool is_loopback() const {
        return is_one_of(host, {"localhost", "[::1]"}) || (host.starts_with("127.") && has_numeric_host());
    }
};

/// The scheme may be any, or missing. All parts are empty if the text is no address.
/// This loads libcurl, so it is not for the path of a cache hit. Throws Failure if libcurl is not installed.
Url read_url(const std::string& text);

}  // namespace cudac::os
