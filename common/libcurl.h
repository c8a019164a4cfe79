/* libcurl, loaded at its first use (common/library.h). Each function in use has a line here. */
#pragma once

#include "common/library.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#undef curl_easy_getinfo
#undef curl_easy_setopt
#undef curl_multi_setopt

#define curl_easy_cleanup FROM(LIBCURL, curl_easy_cleanup)
#define curl_easy_getinfo FROM(LIBCURL, curl_easy_getinfo)
#define curl_easy_init FROM(LIBCURL, curl_easy_init)
#define curl_easy_perform FROM(LIBCURL, curl_easy_perform)
#define curl_easy_setopt FROM(LIBCURL, curl_easy_setopt)
#define curl_easy_strerror FROM(LIBCURL, curl_easy_strerror)
#define curl_free FROM(LIBCURL, curl_free)
#define curl_getdate FROM(LIBCURL, curl_getdate)
#define curl_global_cleanup FROM(LIBCURL, curl_global_cleanup)
#define curl_global_init FROM(LIBCURL, curl_global_init)
#define curl_multi_add_handle FROM(LIBCURL, curl_multi_add_handle)
#define curl_multi_cleanup FROM(LIBCURL, curl_multi_cleanup)
#define curl_multi_info_read FROM(LIBCURL, curl_multi_info_read)
#define curl_multi_init FROM(LIBCURL, curl_multi_init)
#define curl_multi_remove_handle FROM(LIBCURL, curl_multi_remove_handle)
#define curl_multi_setopt FROM(LIBCURL, curl_multi_setopt)
#define curl_multi_socket_action FROM(LIBCURL, curl_multi_socket_action)
#define curl_slist_append FROM(LIBCURL, curl_slist_append)
#define curl_slist_free_all FROM(LIBCURL, curl_slist_free_all)
#define curl_url FROM(LIBCURL, curl_url)
#define curl_url_cleanup FROM(LIBCURL, curl_url_cleanup)
#define curl_url_get FROM(LIBCURL, curl_url_get)
#define curl_url_set FROM(LIBCURL, curl_url_set)
#define curl_version_info FROM(LIBCURL, curl_version_info)
