/* Between the parts of rubric.h: one compiled check, and the kinds that there are. */
#pragma once

#include "common/shape.h"
#include "verifiers/pattern.h"
#include "verifiers/rubric.h"

/* The keys that a kind reads. It ignores those of the other kinds. */
enum {
    USES_TOOL = 1,
    USES_TOOLS = 2,
    USES_ORDER = 4, /* before and after */
    USES_MIN = 8,
    USES_MAX = 16,
    USES_PATTERN = 32,
    MAY_USE_PATTERN = 64,
    USES_EFFECT = 128,
    USES_SOURCE = 256,
};

struct check;

/* Where to look for the reason of a verdict. All zero stands for the calls as a whole. */
struct evidence {
    const char *in; /* "answer", "call", or a call's "args" or "response" */
    size_t call;    /* from 1; 0 for none */
    bool has_span;
    size_t start; /* in code points */
    size_t end;
};

/* A check's own result, before "requires". */
struct verdict {
    bool passed;
    double points;
    struct buf detail;
    struct evidence evidence;
};

struct check_kind {
    const char *name;
    /* Returns whether it passed and says why. It may lower the points, which start out full. */
    bool (*judge)(const struct check *check, const struct trajectory *trajectory,
                  struct verdict *verdict);
    unsigned uses;
    bool wanted; /* finding the thing passes the check, rather than failing it */
};

/* Ends with a NULL name. */
extern const struct check_kind check_kinds[];

/* Its strings are borrowed from the rubric's copy of the checks. */
struct check {
    const cJSON *written;
    const struct check_kind *kind;
    const char *id;
    const char *category;
    const char *description;
    double points;
    bool critical;
    size_t *required; /* the places of the checks that it requires directly */
    size_t required_count;
    const char *tool;     /* NULL for any */
    struct strlist names; /* of tools, effects or sources; or "before" and then "after" */
    double min;
    double max;
    struct pattern *pattern; /* may be NULL */
};

struct rubric {
    cJSON *written;
    struct check *checks;
    size_t count;
    size_t *order; /* every check's place, each after those that it requires */
};

/* Reads all but "requires", of which it checks only the shape. names may be NULL. The caller ends
 * the check with check_free(), even after an error. */
int check_compile(struct check *check, const cJSON *written, const struct rubric_names *names,
                  const struct shape_report *report);
void check_free(struct check *check);
/* Whether a name such as "email.send" or "email.*" covers the effect, which may be NULL. */
bool check_covers_effect(const char *name, const char *effect);
