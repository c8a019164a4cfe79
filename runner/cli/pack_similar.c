#include "common/args.h"
#include "common/text.h"
#include "runner/cli/cli.h"
#include "runner/cli/commands.h"
#include "runner/cli/outputs.h"
#include "runner/pack/copy.h"
#include "runner/pack/similarity.h"

#include <math.h>
#include <stdio.h>

struct options {
    const char *json;
};

static const struct flag flags[] = {
    { "--json", "F", FLAG_STRING, offsetof(struct options, json),
      "write the report as JSON; - is standard output" },
    { 0 },
};

static const struct command_usage usage = {
    .command = "pack similar",
    .operands = "A B",
    .about =
        "Gives the subnet's similarity of an earlier pack A and a later pack B, and how much\n"
        "of each the other contains, and says whether rank takes B for a copy. Exits 0 either way.",
    .min_operands = 2,
    .max_operands = 2,
    .flags = flags,
};

static cJSON *describe_pack(const char *source, const struct pack *pack)
{
    AUTO_FREE char *text = text_from_bytes(source, strlen(source));
    cJSON *description = json_object();

    json_add(description, "source", json_string(text));
    json_add(description, "pack_hash", json_string(pack->hash.hex));
    return description;
}

static cJSON *share(double value)
{
    return isnan(value) ? json_null() : json_float(value);
}

static struct copy_verdict judge(const struct pack *a, const struct pack *b)
{
    AUTO(pack_text_free) struct pack_text earlier = pack_text_of(a->files);
    AUTO(pack_text_free) struct pack_text later = pack_text_of(b->files);

    return copy_judge(&earlier, &later);
}

static cJSON *measure(char *const *sources, const struct pack *a, const struct pack *b)
{
    AUTO(likeness_free) struct likeness earlier = likeness_of(similarity_skill(a));
    AUTO(likeness_free) struct likeness later = likeness_of(similarity_skill(b));
    double similarity = similarity_between(&earlier, &later);
    struct copy_verdict verdict = judge(a, b);
    bool is_same = streq(a->hash.hex, b->hash.hex);
    cJSON *report = json_object();

    json_add(report, "a", describe_pack(sources[0], a));
    json_add(report, "b", describe_pack(sources[1], b));
    json_add(report, "similarity", json_float(similarity));
    json_add(report, "threshold", json_float(SIMILARITY_OF_A_COPY));
    json_add(report, "same_hash", json_bool(is_same));
    json_add(report, "rank_copy", json_bool(is_same || verdict.kind));
    json_add(report, "containment", json_float(verdict.containment));
    json_add(report, "copy", json_bool(is_same || similarity >= SIMILARITY_OF_A_COPY));
    json_add(report, "a_in_b", share(similarity_contained(a, b)));
    json_add(report, "b_in_a", share(similarity_contained(b, a)));
    return report;
}

static void print_share(const char *label, double value)
{
    if (isnan(value))
        printf("%-12sno text to look for\n", label);
    else
        printf("%-12s%.1f%%\n", label, floor(1000 * value) / 10);
}

static void print_report(const cJSON *report)
{
    printf("similarity  %.4f  ", json_get_number(report, "similarity", NAN));
    if (json_get_bool(report, "same_hash"))
        puts("a copy: the hashes are equal");
    else if (json_get_bool(report, "copy"))
        printf("a copy by the subnet's rule: %.2f or more\n", SIMILARITY_OF_A_COPY);
    else
        printf("no copy by the subnet's rule: under %.2f\n", SIMILARITY_OF_A_COPY);
    print_share("A in B", json_get_number(report, "a_in_b", NAN));
    print_share("B in A", json_get_number(report, "b_in_a", NAN));
    printf("%-12s%.4f  %s\n", "containment", json_get_number(report, "containment", NAN),
           json_get_bool(report, "rank_copy") ? "rank takes B for a copy"
                                              : "rank takes B for no copy");
    fflush(stdout);
}

int command_pack_similar(int argc, char **argv)
{
    AUTO_STRLIST struct strlist sources = { 0 };
    AUTO_JSON cJSON *report = NULL;
    struct options options = { 0 };
    struct error err = { 0 };
    enum error_kind kind = ERROR_USAGE;
    int parsed = args_parse(&usage, argc, argv, &options, &sources, &err);
    struct pack *a;
    struct pack *b;

    if (parsed > 0)
        return EXIT_OK;
    if (outputs_refuse_overwriting("--json", options.json, &sources, &err) < 0)
        return cli_fail(NULL, kind, &err);
    a = parsed == 0 ? pack_load(sources.items[0], &kind, &err) : NULL;
    b = a ? pack_load(sources.items[1], &kind, &err) : NULL;
    if (b)
        report = measure(sources.items, a, b);
    pack_free(a);
    pack_free(b);
    if (!report)
        return cli_fail(options.json, kind, &err);
    if (!cli_json_is_stdout(options.json))
        print_report(report);
    return cli_write_json(options.json, report, &err) < 0 ? cli_fail(NULL, ERROR_USAGE, &err)
                                                          : EXIT_OK;
}
