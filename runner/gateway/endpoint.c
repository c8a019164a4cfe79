#include "runner/gateway/endpoint.h"

#include "runner/net/url.h"

#include <strings.h>

static const struct company {
    const char *host;
    const char *key_variable;
    const struct provider_api *api;
} companies[] = {
    { "api.anthropic.com", "ANTHROPIC_API_KEY", &messages_provider_api },
    { "api.openai.com", "OPENAI_API_KEY", &responses_provider_api },
    { "openrouter.ai", "OPENROUTER_API_KEY", &chat_provider_api },
};

static const struct company *company_of(const char *url)
{
    for (size_t i = 0; i < ARRAY_LEN(companies); i++)
        if (url_is_https_of(url, companies[i].host))
            return &companies[i];
    return NULL;
}

const char *endpoint_key_variable(const char *base_url)
{
    return company_of(base_url) ? company_of(base_url)->key_variable : NULL;
}

const char *endpoint_key_variable_at(size_t index)
{
    return index < ARRAY_LEN(companies) ? companies[index].key_variable : NULL;
}

static const struct provider_api *find_api(const char *name, struct error *err)
{
    for (const struct provider_api *const *api = provider_apis; *api; api++)
        if (strcasecmp(name, (*api)->name) == 0)
            return *api;
    error_format(err, "the provider's API is chat, messages or responses, not \"%.100s\"", name);
    return NULL;
}

/* Takes the API's own path off the end of base, and returns that API; or NULL. */
static const struct provider_api *take_path(char *base)
{
    const char *path = strchr(strstr(base, "//") + 2, '/');

    for (const struct provider_api *const *api = provider_apis; path && *api; api++) {
        if (ends_with(path, (*api)->path)) {
            base[strlen(base) - strlen((*api)->path)] = '\0';
            return *api;
        }
    }
    return NULL;
}

static const struct provider_api *usual_api(const char *base)
{
    if (company_of(base))
        return company_of(base)->api;
    return ends_with(base, "/anthropic") ? &messages_provider_api : &chat_provider_api;
}

char *endpoint_choose(const char *url, const char *api_name, const struct provider_api **api,
                      struct error *err)
{
    AUTO_FREE char *normal = url_check_provider(url, err);
    AUTO_FREE char *base = normal ? xstrndup(normal, strcspn(normal, "?")) : NULL;
    const struct provider_api *in_path = base ? take_path(base) : NULL;
    bool lacks_version;

    if (!base || !(*api = api_name ? find_api(api_name, err) : in_path ?: usual_api(base)))
        return NULL;
    if (in_path && in_path != *api) {
        error_format(err, "the base URL ends in %s, but the API that is asked for is %s",
                     in_path->path, (*api)->name);
        return NULL;
    }
    /* Anthropic's clients take a base URL without the version, and OpenAI's take one with it. */
    lacks_version = *api == &messages_provider_api && !in_path && !ends_with(base, "/v1");
    return xasprintf("%s%s%s", base, lacks_version ? "/v1" : "", normal + strcspn(normal, "?"));
}

static bool is_azure(const char *url)
{
    static const char *const domains[] = { "azure.com", "azure.us", "azure.cn", "azure-api.net" };

    for (size_t i = 0; i < ARRAY_LEN(domains); i++)
        if (url_is_under(url, domains[i]))
            return true;
    return false;
}

/* Azure takes a key as a bearer's for a token of Entra's, which is a JWT. Elsewhere an extra header
 * does no harm, and proxies differ in which they read. */
void endpoint_headers(const char *base_url, const struct provider_api *api, const char *key,
                      struct strlist *headers)
{
    bool is_messages = api == &messages_provider_api;
    int len = key ? (int)strcspn(key, "\r\n") : 0;
    bool is_token = len && is_azure(base_url) && starts_with(key, "eyJ");
    bool is_anthropic = is_messages && url_is_under(base_url, "anthropic.com");

    if (is_messages)
        strlist_add(headers, "anthropic-version: 2023-06-01");
    if (!len)
        return;
    if (is_token || !(is_azure(base_url) || is_anthropic))
        strlist_adopt(headers, xasprintf("Authorization: Bearer %.*s", len, key));
    if (!is_token && is_messages)
        strlist_adopt(headers, xasprintf("x-api-key: %.*s", len, key));
    if (!is_token && (is_azure(base_url) || strstr(base_url, "api-version=")))
        strlist_adopt(headers, xasprintf("api-key: %.*s", len, key));
}
