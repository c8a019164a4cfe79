/* Which model a run uses. Flags beat the environment, which beats the env file. */
#pragma once

#include "runner/gateway/gateway.h"
#include "runner/run/options.h"

#define MODEL_REFERENCE "reference"
#define MODEL_DEFAULT_ENV_FILE ".env"
#define MODEL_SUBNET_ENV_FILE ".env.validator"

/* Where a command's replies come from. */
enum model_source {
    MODEL_AS_ASKED, /* by the flags, the environment and the env file */
    MODEL_SCRIPTED, /* each scenario's reference solution */
    MODEL_RECORDED, /* a stored run: the model is only a name */
    MODEL_NONE,
};

struct model {
    enum model_source source;       /* the caller's to set */
    struct model_settings settings; /* borrows from the members below */
    bool is_reference;
    char *name;
    char *base_url;
    char *api_key;
    const struct provider_api *api;
    cJSON *extra_body;
    struct strlist file; /* the env file's variables */
};

/* For optimize. Any may be NULL. */
struct author_choice {
    const char *model;
    const char *base_url;
    const char *price;
};

/* Moves the keys out of the environment, and wipes them from /proc/self/environ, so that no child
 * program inherits them. Call it first of all. */
void model_hide_key(void);
/* getenv(), which also finds a company's key that was moved, but never one of trajrun's own. */
const char *model_getenv(const char *name);
/* A failure is bad usage. The caller ends model with model_free(), whatever the result. */
int model_choose(const struct run_options *options, struct model *model, struct error *err);
/* The same for the model that edits a skill, which borrows from agent. What is not chosen is the
 * agent's, except that the agent's key goes to no other URL. */
int model_choose_author(const struct run_options *options, const struct model *agent,
                        const struct author_choice *choice, struct model *author,
                        struct error *err);
/* A variable from the environment or else the env file, which the caller frees; NULL if unset. */
char *model_setting(const struct model *model, const char *name);
void model_free(struct model *model);
