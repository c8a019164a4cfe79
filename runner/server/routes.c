#include "runner/server/routes.h"

#define TOOL_PREFIX "/tools/"

static void respond_json(struct request *request, int status, const cJSON *value)
{
    AUTO_BUF struct buf body = { 0 };

    json_dump(value, JSON_UTF8, &body);
    listener_respond(request, status, "application/json", &body);
}

static void respond_for_gateway(void *request, int status, const char *content_type,
                                const struct buf *body)
{
    listener_respond(request, status, content_type, body);
}

static void serve_chat(const struct routes *routes, struct request *request)
{
    if (!routes->gateway)
        listener_refuse(request, 404, "there is no model here");
    else
        gateway_submit(routes->gateway, request->body, request->len,
                       (struct gateway_client){ respond_for_gateway, request });
}

static void serve_tool_list(const struct routes *routes, struct request *request)
{
    AUTO_JSON cJSON *tools = tools_describe(routes->recorder->toolbox.offered);

    respond_json(request, 200, tools);
}

static void serve_tool(const struct routes *routes, struct request *request)
{
    const char *name = request->path + strlen(TOOL_PREFIX);
    bool is_offered = strlist_has(routes->recorder->toolbox.offered, name);
    const cJSON *record = recorder_call(routes->recorder, name, request->body, request->len);

    if (!record)
        listener_refuse(request, 410, "the episode is over");
    else if (json_get_bool(record, "refused"))
        respond_json(request, is_offered ? 400 : 403, json_get(record, "response"));
    else
        respond_json(request, 200, json_get(record, "response"));
}

/* A path that ends in a slash stands for all below it. */
static const struct route {
    const char *method;
    const char *path;
    void (*serve)(const struct routes *routes, struct request *request);
} table[] = {
    { "POST", "/v1/chat/completions", serve_chat },
    { "GET", "/tools", serve_tool_list },
    { "POST", TOOL_PREFIX, serve_tool },
};

void routes_handle(void *routes, struct request *request)
{
    for (const struct route *route = table; route < table + ARRAY_LEN(table); route++) {
        if (!(ends_with(route->path, "/") ? starts_with : streq)(request->path, route->path))
            continue;
        if (streq(request->method, route->method))
            route->serve(routes, request);
        else
            listener_refuse(request, 405, "the method is not allowed on this path");
        return;
    }
    listener_refuse(request, 404, "no such path");
}
