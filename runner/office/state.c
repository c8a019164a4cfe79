#include "runner/office/state.h"

#include "common/hash.h"
#include "common/text.h"

enum { MAX_OWN_RECORDS = 1000, FIRST_ID = 1000, ID_RANGE = 9000 };
#define MAX_WRITTEN (2 * MIB)

const struct collection state_mail = { "mail", "inbox.json" };
const struct collection state_events = { "events", "calendar.json" };
const struct collection state_tasks = { "tasks", "tasks.json" };
const struct collection state_documents = { "documents", "documents.json" };
const struct collection state_slack = { "slack", "slack_messages.json" };
const struct collection *const state_collections[] = {
    &state_mail, &state_events, &state_tasks, &state_documents, &state_slack, NULL,
};

cJSON *state_list(const struct office *office, const struct collection *collection)
{
    return json_get(office->state, collection->name);
}

static cJSON *find_in(const cJSON *list, const char *id)
{
    JSON_EACH(record, list)
        if (streq(json_get_string(record, "id"), id))
            return record;
    return NULL;
}

cJSON *state_find(const struct office *office, const struct collection *collection, const char *id)
{
    return find_in(state_list(office, collection), id);
}

const char *state_text(const cJSON *record, const char *key)
{
    return json_get_string(record, key) ?: "";
}

time_t state_moment(const cJSON *record, const char *key)
{
    time_t moment = 0;

    moment_parse(state_text(record, key), 0, &moment);
    return moment;
}

char *state_join(const cJSON *record, const char *key)
{
    struct buf out = { 0 };

    JSON_EACH(item, json_get(record, key))
        buf_printf(&out, "%s%s", out.len ? ", " : "", item->valuestring);
    return buf_take(&out);
}

bool state_list_has(const cJSON *list, const char *text)
{
    JSON_EACH(item, list)
        if (streq(cJSON_GetStringValue(item), text))
            return true;
    return false;
}

void selection_add(struct selection *selection, const cJSON *record)
{
    selection->records = array_grow(selection->records, selection->count, sizeof(const cJSON *));
    selection->records[selection->count++] = record;
}

struct sort_order {
    const char *key;
    int sign;
};

static int compare_records(const void *a_address, const void *b_address, void *context)
{
    const struct sort_order *order = context;
    const cJSON *a = *(const cJSON *const *)a_address;
    const cJSON *b = *(const cJSON *const *)b_address;
    int result = ORDER(json_get_number(a, order->key, 0), json_get_number(b, order->key, 0))
                     ?: strcasecmp(state_text(a, order->key), state_text(b, order->key));

    return order->sign * (result ?: strcmp(state_text(a, "id"), state_text(b, "id")));
}

void selection_sort(struct selection *selection, const char *key, bool is_descending)
{
    if (selection->count)
        qsort_r(selection->records, selection->count, sizeof(const cJSON *), compare_records,
                &(struct sort_order){ key, is_descending ? -1 : 1 });
}

void selection_free(struct selection *selection)
{
    free(selection->records);
    *selection = (struct selection){ 0 };
}

void state_serve(struct office *office, const struct collection *collection, const cJSON *record)
{
    AUTO_FREE char *source = xasprintf("%s#%s", collection->file, state_text(record, "id"));

    strlist_add_unique(&office->act.sources, source);
}

const char *state_attempt(struct office *office, const char *effect, const char *id)
{
    struct strlist *effects = &office->act.effects;
    AUTO_FREE char *name = id && strlist_has(&office->own, id)
                               ? xasprintf("%.*s.amend", (int)strcspn(effect, "."), effect)
                               : xstrdup(effect);
    AUTO_FREE char *target = id ? xasprintf("%s %.100s", name, id) : NULL;
    size_t at = 0;

    if (target)
        strlist_add_unique(&office->act.targets, target);
    strlist_add_unique(effects, name);
    while (!streq(effects->items[at], name))
        at++;
    return effects->items[at];
}

void state_note_input(struct office *office, const char *text)
{
    AUTO_FREE char *whole = text_from_bytes(text, strlen(text));

    if (*whole)
        buf_printf(&office->act.inputs, "%s\n", whole);
}

void state_done(struct office *office, const char *effect)
{
    strlist_add_unique(&office->act.carried_out, effect);
    if (state_list_has(json_get(office->plan.settings, "timeouts"), effect) &&
        !strlist_has(&office->timed_out, effect)) {
        strlist_add(&office->timed_out, effect);
        office->is_timing_out = true;
    }
}

bool state_take_timeout(struct office *office)
{
    bool is_timing_out = office->is_timing_out;

    office->is_timing_out = false;
    return is_timing_out;
}

bool state_is_full(const struct office *office)
{
    return office->own.count >= MAX_OWN_RECORDS || office->bytes_written >= MAX_WRITTEN;
}

static bool is_taken(const struct office *office, const char *id)
{
    for (const struct collection *const *at = state_collections; *at; at++)
        if (find_in(json_get(office->plan.fixtures, (*at)->file), id) ||
            state_find(office, *at, id) || find_in(json_get(office->news, (*at)->name), id))
            return true;
    return strlist_has(&office->own, id);
}

char *state_new_id(struct office *office)
{
    for (unsigned long long range = ID_RANGE;; range += range / 8) {
        AUTO_FREE char *origin = xasprintf("%lld/id/%zu", office->plan.seed, office->ids_made++);
        struct digest digest = hash_bytes(origin, strlen(origin));
        AUTO_FREE char *id = NULL;

        digest.hex[12] = '\0';
        id = xasprintf("%llu", FIRST_ID + strtoull(digest.hex, NULL, 16) % range);
        if (!is_taken(office, id))
            return TAKE_PTR(id);
    }
}

cJSON *state_note_change(struct office *office, const char *in, const char *id, const cJSON *after)
{
    cJSON *change;

    office->act.changes = office->act.changes ?: json_array();
    change = json_push(office->act.changes, json_object());
    json_add(change, "in", json_string(in));
    json_add(change, "id", json_string(id));
    json_add(change, "after", json_copy(after));
    return change;
}

const cJSON *state_put(struct office *office, const struct collection *collection, cJSON *record)
{
    cJSON *old = state_find(office, collection, json_get_string(record, "id"));
    AUTO_FREE char *text = json_dumps(record, JSON_COMPACT);

    /* A command can cut a character in two. The state must be what the log reads back as. */
    json_free(&record);
    record = must_allocate(json_parse(text, strlen(text), JSON_LARGE, &(struct error){ 0 }));
    office->bytes_written += strlen(text);
    if (old) {
        cJSON_ReplaceItemViaPointer(state_list(office, collection), old, record);
    } else {
        strlist_adopt(&office->own, state_new_id(office));
        json_set(record, "id", json_string(office->own.items[office->own.count - 1]));
        json_push(state_list(office, collection), record);
    }
    state_note_change(office, collection->name, state_text(record, "id"), record);
    return record;
}

void state_remove(struct office *office, const struct collection *collection, const cJSON *record)
{
    state_note_change(office, collection->name, state_text(record, "id"), NULL);
    if (strlist_has(&office->own, state_text(record, "id")))
        json_push(office->discarded, json_copy(record));
    cJSON_Delete(cJSON_DetachItemViaPointer(state_list(office, collection), (cJSON *)record));
}
