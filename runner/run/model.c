#include "runner/run/model.h"

#include "common/file.h"
#include "common/log.h"
#include "common/suggest.h"
#include "common/text.h"
#include "runner/gateway/endpoint.h"
#include "runner/net/url.h"
#include "runner/suite/env_file.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

#define KEY_VARIABLE "LLM_API_KEY"
#define AUTHOR_KEY_VARIABLE "AUTHOR_API_KEY"

static struct strlist hidden_keys; /* NAME=VALUE */

/* A variable that is blank counts as unset. The caller frees the result. */
static char *trimmed(const char *value)
{
    return value && !text_is_blank(value) ? text_trim(value) : NULL;
}

static void hide(const char *variable)
{
    char *key = getenv(variable);

    if (!key)
        return;
    strlist_set_variable(&hidden_keys, variable, key);
    unsetenv(variable);
    explicit_bzero(key, strlen(key));
}

void model_hide_key(void)
{
    hide(KEY_VARIABLE);
    hide(AUTHOR_KEY_VARIABLE);
    for (size_t i = 0; endpoint_key_variable_at(i); i++)
        hide(endpoint_key_variable_at(i));
}

static char *hidden_key(const char *variable)
{
    return trimmed(strlist_get_variable(&hidden_keys, variable));
}

const char *model_getenv(const char *name)
{
    if (streq(name, KEY_VARIABLE) || streq(name, AUTHOR_KEY_VARIABLE))
        return NULL;
    return getenv(name) ?: strlist_get_variable(&hidden_keys, name);
}

static int check_key(const char *variable, const char *key, struct error *err)
{
    for (const char *c = key; c && *c; c++)
        if ((unsigned char)*c < ' ' || (unsigned char)*c > '~')
            return error_set(err, "%s holds a character that no key has", variable);
    return 0;
}

static char *given(const char *flag, const char *variable)
{
    return trimmed(flag ? flag : getenv(variable));
}

/* For the message that variable is not set: points at a name in the file that is close to it. */
static struct suggestion misspelling(const struct strlist *file, const char *variable)
{
    struct suggestion found = { 0 };

    for (size_t i = 0; i < file->count; i++) {
        AUTO_FREE char *name = xstrndup(file->items[i], strcspn(file->items[i], "="));

        if (!streq(name, variable) && suggest(name, (const char *[]){ variable, NULL }).best)
            snprintf(found.hint, sizeof(found.hint), ". The env file sets %.40s; did you mean %s?",
                     name, variable);
    }
    return found;
}

/* The file that is read if the user names none. */
static const char *unasked_file(const struct run_options *options)
{
    return options->subnet.is_on && file_exists(AT_FDCWD, MODEL_SUBNET_ENV_FILE)
               ? MODEL_SUBNET_ENV_FILE
               : MODEL_DEFAULT_ENV_FILE;
}

static int read_env_file(const struct run_options *options, struct model *model, struct error *err)
{
    bool is_settled =
        streq(model->name, MODEL_REFERENCE) || (model->name && model->base_url && model->api_key);

    if (options->env_file)
        return env_file_read(options->env_file, &model->file, err);
    if ((options->subnet.is_on || !is_settled) && file_exists(AT_FDCWD, unasked_file(options)))
        return env_file_read(unasked_file(options), &model->file, err);
    return 0;
}

char *model_setting(const struct model *model, const char *name)
{
    return trimmed(model_getenv(name)) ?: trimmed(strlist_get_variable(&model->file, name));
}

/* The caller frees it. */
static char *company_key(const struct model *model, const char *base_url)
{
    const char *variable = endpoint_key_variable(base_url);

    return variable ? model_setting(model, variable) : NULL;
}

static int choose_provider(const struct run_options *options, struct model *model,
                           struct error *err)
{
    const struct strlist *file = &model->file;
    AUTO_FREE char *file_key = trimmed(strlist_get_variable(file, KEY_VARIABLE));
    AUTO_FREE char *url = TAKE_PTR(model->base_url);
    AUTO_FREE char *api_name = trimmed(options->api) ?: model_setting(model, "LLM_API");

    if (!url) {
        url = trimmed(strlist_get_variable(file, "LLM_BASE_URL"));
        /* Else a .env in a folder that someone sent could have the user's key posted to them. */
        if (url && !options->env_file && model->api_key && !streq(model->api_key, file_key))
            return error_set(
                err,
                "%s sets LLM_BASE_URL, but the key is from the environment, and is not "
                "sent to an address that you did not ask for. If you trust the "
                "file, add --env-file %s; or give --base-url",
                unasked_file(options), unasked_file(options));
    }
    if (!url)
        return error_set(err,
                         "no provider for the model %s: set LLM_BASE_URL or give --base-url, such "
                         "as https://openrouter.ai/api/v1%s%s",
                         model->name,
                         suggest(model->name, (const char *[]){ MODEL_REFERENCE, NULL }).hint,
                         misspelling(file, "LLM_BASE_URL").hint);
    model->base_url = endpoint_choose(url, api_name, &model->api, err);
    if (!model->base_url)
        return -1;
    if (!model->api_key)
        model->api_key = TAKE_PTR(file_key) ?: company_key(model, model->base_url);
    if (!model->api_key && *misspelling(file, KEY_VARIABLE).hint)
        log_warning(KEY_VARIABLE " is not set.%s", misspelling(file, KEY_VARIABLE).hint);
    return check_key(KEY_VARIABLE, model->api_key, err);
}

/* OpenRouter's own models, such as openrouter/auto, have its name where others have a maker's. */
static bool is_openrouters_own(const char *name, const char *base_url)
{
    const char *rest = starts_with(name, "openrouter/") ? strchr(name, '/') + 1 : NULL;

    return rest && !strchr(rest, '/') &&
           (url_is_openrouter(base_url) || streq(rest, "auto") || starts_with(rest, "auto:"));
}

static void drop_router_prefix(char *name)
{
    static const char *const prefixes[] = { "openrouter/", "chutes/" };

    for (size_t i = 0; i < ARRAY_LEN(prefixes); i++) {
        size_t len = strlen(prefixes[i]);

        if (starts_with(name, prefixes[i]) && name[len]) {
            memmove(name, name + len, strlen(name + len) + 1);
            return;
        }
    }
}

static int read_prices(const char *text, struct model_settings *settings, struct error *err)
{
    double *prices[] = { &settings->input_price, &settings->output_price, &settings->cached_price };
    const char *at = text;

    for (size_t i = 0; i < ARRAY_LEN(prices); i++) {
        char *end;

        *prices[i] = strtod(at, &end);
        if (end == at || !isfinite(*prices[i]) || *prices[i] < 0 || (*end && *end != ','))
            break;
        if (!*end && i > 0)
            return 0;
        at = end + (*end == ',');
    }
    return error_set(err,
                     "--price takes IN,OUT or IN,OUT,CACHED in USD for a million tokens, such as "
                     "0.3,1.2, not \"%s\"",
                     text);
}

static int read_extra_body(const char *text, struct model *model, struct error *err)
{
    model->extra_body = json_parse(text, strlen(text), JSON_UNIQUE_KEYS, err);
    if (!model->extra_body)
        return error_wrap(err, "--extra-body");
    if (!cJSON_IsObject(model->extra_body))
        return error_set(err, "--extra-body takes a JSON object, not %s",
                         json_type_name(model->extra_body));
    return 0;
}

static int choose_live(const struct run_options *options, struct model *model, struct error *err)
{
    *model = (struct model){
        .name = given(options->model, "LLM_MODEL"),
        .base_url = given(options->base_url, "LLM_BASE_URL"),
        .api_key = hidden_key(KEY_VARIABLE),
    };
    if (read_env_file(options, model, err) < 0)
        return -1;
    if (!model->name)
        model->name = trimmed(strlist_get_variable(&model->file, "LLM_MODEL"));
    if (!model->name)
        return error_set(
            err,
            "no model: set LLM_MODEL, LLM_BASE_URL and LLM_API_KEY, in the environment "
            "or in .env (or give --model and --base-url). --model reference needs no "
            "key, but does not measure the skill%s",
            misspelling(&model->file, "LLM_MODEL").hint);
    model->is_reference = streq(model->name, MODEL_REFERENCE);
    if (!model->is_reference && choose_provider(options, model, err) < 0)
        return -1;
    if (!is_openrouters_own(model->name, model->base_url))
        drop_router_prefix(model->name);
    return 0;
}

/* Only --subnet has settings in the env file that an audit needs. */
static int choose_offline(const struct run_options *options, struct model *model, struct error *err)
{
    const char *name = model->source == MODEL_SCRIPTED ? MODEL_REFERENCE : options->model;

    model->name = name ? xstrdup(name) : NULL;
    model->is_reference = streq(name, MODEL_REFERENCE);
    return options->subnet.is_on ? read_env_file(options, model, err) : 0;
}

int model_choose(const struct run_options *options, struct model *model, struct error *err)
{
    struct model_settings *settings = &model->settings;

    if (model->source == MODEL_NONE)
        return 0;
    if ((model->source == MODEL_AS_ASKED ? choose_live : choose_offline)(options, model, err) < 0 ||
        (options->extra_body && read_extra_body(options->extra_body, model, err) < 0))
        return -1;
    *settings = options->gateway;
    settings->model = model->name;
    settings->base_url = model->is_reference ? NULL : model->base_url;
    settings->api_key = model->is_reference ? NULL : model->api_key;
    settings->api = model->api;
    settings->extra_body = model->extra_body;
    settings->input_price = settings->output_price = settings->cached_price = NAN;
    settings->replays = model->source == MODEL_RECORDED;
    return options->price ? read_prices(options->price, &model->settings, err) : 0;
}

static int choose_author_key(const struct run_options *options, const struct model *agent,
                             bool has_own_url, struct model *author, struct error *err)
{
    AUTO_FREE char *asked_url = given(options->base_url, "LLM_BASE_URL");

    author->api_key = hidden_key(AUTHOR_KEY_VARIABLE);
    if (author->api_key && !has_own_url && !asked_url && !options->env_file)
        return error_set(err,
                         AUTHOR_KEY_VARIABLE " is from the environment, and is not sent to an "
                                             "address from %s; give --author-base-url",
                         unasked_file(options));
    if (!author->api_key && !agent->file.count && !options->env_file &&
        file_exists(AT_FDCWD, unasked_file(options)) &&
        env_file_read(unasked_file(options), &author->file, err) < 0)
        return -1;
    if (!author->api_key)
        author->api_key = trimmed(strlist_get_variable(
            agent->file.count ? &agent->file : &author->file, AUTHOR_KEY_VARIABLE));
    if (!author->api_key && streq(author->base_url, agent->settings.base_url))
        author->api_key = trimmed(agent->api_key);
    if (!author->api_key)
        author->api_key = company_key(agent->file.count ? agent : author, author->base_url);
    return check_key(AUTHOR_KEY_VARIABLE, author->api_key, err);
}

int model_choose_author(const struct run_options *options, const struct model *agent,
                        const struct author_choice *choice, struct model *author, struct error *err)
{
    struct model_settings *settings = &author->settings;
    const char *url = choice->base_url ?: agent->settings.base_url;

    author->name = trimmed(choice->model ?: agent->name);
    if (!url || !author->name || streq(author->name, MODEL_REFERENCE))
        return error_set(
            err, "the author must be a real model: give --author-model and --author-base-url");
    author->api = agent->api;
    author->base_url =
        choice->base_url ? endpoint_choose(url, NULL, &author->api, err) : xstrdup(url);
    if (!author->base_url)
        return error_wrap(err, "--author-base-url");
    if (choose_author_key(options, agent, choice->base_url, author, err) < 0)
        return -1;
    if (!is_openrouters_own(author->name, author->base_url))
        drop_router_prefix(author->name);
    *settings = agent->settings;
    if (!streq(author->name, agent->name) || !streq(author->base_url, settings->base_url)) {
        settings->input_price = settings->output_price = settings->cached_price = NAN;
        settings->extra_body = NULL;
    }
    settings->model = author->name;
    settings->base_url = author->base_url;
    settings->api_key = author->api_key;
    settings->api = author->api;
    /* These are for the agent's episodes. */
    settings->temperature = settings->max_cost_usd = NAN;
    settings->max_tokens = LLONG_MAX;
    return choice->price && read_prices(choice->price, settings, err) < 0
               ? error_wrap(err, "--author-price")
               : 0;
}

void model_free(struct model *model)
{
    free(model->name);
    free(model->base_url);
    free(model->api_key);
    json_free(&model->extra_body);
    strlist_free(&model->file);
    *model = (struct model){ 0 };
}
