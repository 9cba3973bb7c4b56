#pragma once

#include <curl/curl.h>

#include "os/library.hpp"

namespace cudac::os {

/// libcurl and the thirty libraries behind it take several cache hits' time to load, so they load on first use.
struct CurlLibrary {
    Library library{{"libcurl.so.4", "libcurl-gnutls.so.4"}};
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name that is being declared
#define CUDAC_CURL_FUNCTION(name) decltype(&curl_##name) name = library.function<decltype(curl_##name)>("curl_" #name)
    CUDAC_CURL_FUNCTION(global_init);
    CUDAC_CURL_FUNCTION(easy_init);
    CUDAC_CURL_FUNCTION(easy_cleanup);
    CUDAC_CURL_FUNCTION(easy_setopt);
    CUDAC_CURL_FUNCTION(easy_getinfo);
    CUDAC_CURL_FUNCTION(easy_strerror);
    CUDAC_CURL_FUNCTION(easy_send);
    CUDAC_CURL_FUNCTION(easy_recv);
    CUDAC_CURL_FUNCTION(multi_init);
    CUDAC_CURL_FUNCTION(multi_cleanup);
    CUDAC_CURL_FUNCTION(multi_add_handle);
    CUDAC_CURL_FUNCTION(multi_remove_handle);
    CUDAC_CURL_FUNCTION(multi_perform);
    CUDAC_CURL_FUNCTION(multi_wait);
    CUDAC_CURL_FUNCTION(multi_info_read);
    CUDAC_CURL_FUNCTION(slist_append);
    CUDAC_CURL_FUNCTION(slist_free_all);
    CUDAC_CURL_FUNCTION(url);
    CUDAC_CURL_FUNCTION(url_cleanup);
    CUDAC_CURL_FUNCTION(url_set);
    CUDAC_CURL_FUNCTION(url_get);
    CUDAC_CURL_FUNCTION(free);
#undef CUDAC_CURL_FUNCTION
    CURLcode start = global_init(CURL_GLOBAL_DEFAULT);
};

/// Throws Failure if libcurl is not installed.
inline const CurlLibrary& curl() {
    static const CurlLibrary library;
    return library;
}

}  // namespace cudac::os
