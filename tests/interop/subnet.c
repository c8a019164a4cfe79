/* --subnet with the real Hermes inside stand-in images, against a scripted provider. */
#include "tests/support/subnet.h"
#include "tests/support/provider.h"

START_TEST(the_images_own_hermes_scores_both_tasks)
{
    struct provider provider =
        PROVIDER(.script = "[{'tool': 'read_file', 'args': {'path': '/workspace/SKILL.md'}},"
                           " {'tool': 'terminal', 'args': {'command': 'id; grep apple /app/word > "
                           "/app/out.txt'}},"
                           " {'say': 'Done.'}]");
    struct registry registry;
    char *last;

    shell("cp -a \"$TRAJRUN_INTEROP_DIR/hermes\" hermes\n"
          "sed -i '1s|.*|#!/opt/hermes/.venv/bin/python3|' hermes/bin/hermes");
    registry = subnet_publish();
    assert_exit(SUBNET_EVAL(registry, "--model", "scripted", "--base-url", provider.url), 0);
    assert_json(result_at("evaluation.scenario_qualities"), "{\"alpha\": 1.0, \"bravo\": 0.5}");
    assert_json(result_at("episodes.0.end"), "\"finished\"");
    assert_contains(kept(json_dumps(result_at("config.agent"), 0)), "Hermes Agent v");
    last = kept(json_dumps(json_at(provider_requests(provider), "5.body.messages"), 0));
    assert_contains(last, "Copy the word.");
    assert_contains(last, "uid=10000(hermes)");
}
END_TEST

void add_tests(TCase *tests)
{
    if (!getenv("TRAJRUN_INTEROP_DIR"))
        skip_program("Hermes is installed by ./test --interop");
    tcase_add_test(tests, the_images_own_hermes_scores_both_tasks);
}
