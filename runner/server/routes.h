/* What an agent can ask of the runner: the model, and the mock tools. */
#pragma once

#include "runner/gateway/gateway.h"
#include "runner/server/listener.h"
#include "runner/server/recorder.h"

struct routes {
    struct gateway *gateway; /* may be NULL */
    struct recorder *recorder;
};

/* A listener's handler, whose owner is a struct routes. */
void routes_handle(void *routes, struct request *request);
/* Answers 403 and returns true if Origin or Host names another machine, as when a web page has a
 * browser send the request. */
bool routes_refuse_foreign(struct request *request);
