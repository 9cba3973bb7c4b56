#include "os/url.hpp"

#include <memory>

#include "os/linux/curl_library.hpp"

namespace cudac::os {

Url read_url(const std::string& text) {
    constexpr unsigned options = CURLU_NON_SUPPORT_SCHEME | CURLU_DEFAULT_SCHEME | CURLU_PATH_AS_IS;
    const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl().url(), curl().url_cleanup);
    if (curl().url_set(url.get(), CURLUPART_URL, text.c_str(), options) != CURLUE_OK) return {};
    const auto part = [&](CURLUPart which) {
        char* value = nullptr;
        curl().url_get(url.get(), which, &value, 0);
        const std::unique_ptr<char, decltype(&curl_free)> owner(value, curl().free);
        return std::string(value != nullptr ? value : "");
    };
    return {part(CURLUPART_SCHEME), lower(part(CURLUPART_HOST)), part(CURLUPART_PORT), part(CURLUPART_PATH)};
}

}  // namespace cudac::os
