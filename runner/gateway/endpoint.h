/* What a provider's URL says about how to talk to it: the API, and the way to show a key. */
#pragma once

#include "runner/api/api.h"

/* url is as the user typed it, and api_name is --api or NULL. Returns the base URL, which the
 * caller frees, and sets *api. */
char *endpoint_choose(const char *url, const char *api_name, const struct provider_api **api,
                      struct error *err);
/* Adds the headers that the provider wants with each request. key may be NULL. */
void endpoint_headers(const char *base_url, const struct provider_api *api, const char *key,
                      struct strlist *headers);
/* The variable, such as OPENAI_API_KEY, of the company whose own URL this is; or NULL. */
const char *endpoint_key_variable(const char *base_url);
/* Each of those variables in turn, and then NULL. */
const char *endpoint_key_variable_at(size_t index);
