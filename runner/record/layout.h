/* Moves a struct to and from a JSON map, by a table with a row for each key. The rows are in the
 * order in which the keys are written.
 *
 * Reading never stops at a bad member. It leaves that member unknown and describes the first such
 * flaw, so that a command can still say which run is damaged, and where. A member that is not read
 * is kept in the struct's tree of extra members, and is written back as it was. */
#pragma once

#include "common/json.h"
#include "common/maybe.h"

/* Each names the member's C type, and the value that stands for unknown. */
enum member_type {
    MEMBER_TEXT,   /* char *; NULL */
    MEMBER_TEXTS,  /* struct strlist; empty */
    MEMBER_NUMBER, /* double, written with no fraction when it is whole; NAN */
    MEMBER_FLOAT,  /* double, always written with one; NAN */
    MEMBER_WHOLE,  /* long long from least to most; -1 */
    MEMBER_BOOL,   /* bool; false */
    MEMBER_MAYBE,  /* enum maybe */
    MEMBER_ENUM,   /* an enum that indexes names; 0, also for a name from a later version */
    MEMBER_MAP,    /* cJSON *, a free-form map; NULL */
    MEMBER_TREE,   /* cJSON *, any value; NULL */
    MEMBER_STRUCT, /* a struct with that layout; all of its members unknown */
    MEMBER_ARRAY,  /* a pointer to such structs, with a size_t at count_offset; empty */
};

enum presence {
    NULLABLE, /* written as null when it is unknown */
    REQUIRED, /* the same, but a map without it has a flaw */
    OPTIONAL, /* left out when it is unknown, unless is_due() */
};

struct member {
    const char *key;
    enum member_type type;
    unsigned offset;
    enum presence presence;
    bool (*is_due)(const void *record);
    double least;
    double most;              /* 0 if a number has no range */
    const char *const *names; /* ends with NULL */
    const struct layout *layout;
    size_t count_offset;
};

struct layout {
    const char *what;             /* for messages: "an episode" */
    const struct member *members; /* ends with a NULL key */
    size_t size;
    size_t extra_offset; /* of a cJSON *, which is NULL if there are no extra members */
};

/* Makes every member of a zeroed struct unknown. */
void layout_init(const struct layout *layout, void *record);
/* Fills a struct fresh from layout_init(), and takes over map. Describes the first flaw in flaw,
 * unless that already has a message. */
void layout_read(const struct layout *layout, void *record, cJSON *map, struct error *flaw);
/* The caller owns the map. */
cJSON *layout_write(const struct layout *layout, const void *record);
/* The extra members that have no row, as a map that the caller owns; NULL if there is none. */
cJSON *layout_copy_unknown(const struct layout *layout, const void *record);
/* Frees what the members point to, and leaves them unknown. */
void layout_clear(const struct layout *layout, void *record);
