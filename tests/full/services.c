/* A task's other containers, each in a jail of its own. */
#include "tests/support/base_image.h"

#define SERVE                                                                            \
    "    image: base\n    command: sh -c 'cd /tmp; echo $$WORD > word; exec python3 -m " \
    "http.server 80'\n"
#define HEALTHY "    healthcheck: {test: curl -sf localhost/word, interval: 1s, retries: 30}\n"
#define STORE "  store:\n" SERVE HEALTHY "    environment: {WORD: '${WORD:-good}'}\n"
#define FETCH "curl -s store/word > /app/out"
#define TESTS "check agent grep -q good /app/out\ncheck verifier curl -sf store/word"

static void write_services(const char *services, const char *tests)
{
    write_task("shop", (struct task_files){ ON_BASE, tests, FETCH });
    write_text("suite/scenarios/shop/environment/docker-compose.yaml",
               format("services:\n%s", services));
}

START_TEST(a_service_is_reached_by_name_and_has_its_own_files_and_processes)
{
    write_services(STORE "    networks: {default: {aliases: [shelf]}}\n", TESTS);
    if (_i)
        use_base_image_unprivileged();
    else
        use_base_image();
    assert_exit(EVAL_COMMAND("curl -s shelf/word | tee /app/out; cat /tmp/word; pgrep -x python3; "
                             "curl -s localhost/word; ping -c1 store > /dev/null && echo pinged"),
                0);
    ck_assert_str_eq(episode_file("shop", "answer.txt"), "good\npinged\n");
    assert_json(result_at("episodes.0.quality"), "1.0");
    assert_contains(result_at("config.images.shop/store")->valuestring, "sha256:");
    assert_contains(episode_file("shop", "service-store.log"), "GET /word");
}
END_TEST

START_TEST(services_start_in_order_and_only_neighbours_meet)
{
    write_services("  main: {depends_on: {seed: {condition: service_completed_successfully}}}\n"
                   "  seed:\n    image: base\n    command: curl -sf vault/word\n"
                   "    networks: [back]\n    depends_on: {vault: {condition: service_healthy}}\n"
                   "  vault:\n" SERVE HEALTHY "    networks: [back]\n"
                   "    environment: [WORD=secret]\n" STORE,
                   TESTS);
    use_base_image();
    assert_exit(EVAL_COMMAND(FETCH "; for at in vault 172.30.0.2 172.30.0.3 172.30.0.4 172.30.0.5; "
                                   "do curl -sm 1 $at/word; done; true"),
                0);
    ck_assert_str_eq(episode_file("shop", "answer.txt"), "good\n");
    assert_contains(episode_file("shop", "service-seed.log"), "secret");
}
END_TEST

static const char *const broken[][2] = {
    { "    command: sh -c 'echo no database; exit 3'\n", "no database" },
    { "    command: no-such-program\n", "no-such-program" },
    { "    command: sleep 99\n    healthcheck: {test: 'false', interval: 0.1s, retries: 2}\n",
      "health check still fails" },
    { "    command: python3 -c 'b\"x\" * 500_000_000'\n    mem_limit: 64m\n", "cannot start" },
};

START_TEST(a_service_that_cannot_start_leaves_no_score)
{
    struct invocation run;

    write_services(format("  store:\n    image: base\n%s", broken[_i][0]), TESTS);
    use_base_image();
    run = EVAL_COMMAND(FETCH);
    assert_exit(run, 3);
    assert_contains(run.err, "the service store of shop cannot start");
    assert_contains(run.err, broken[_i][1]);
}
END_TEST

/* Each request is run as Python. */
#define OBEDIENT                                                                             \
    "  store:\n    image: base\n    mem_limit: 100m\n    command: [python3, -c, \"import "   \
    "http.server as h\\nclass H(h.BaseHTTPRequestHandler):\\n def do_GET(s): exec(s.headers" \
    ".get('Do', '')); s.send_response(200); s.end_headers(); s.wfile.write(b'good')\\n"      \
    "h.HTTPServer(('', 80), H).serve_forever()\"]\n" HEALTHY

static const char *const harms[] = { "import os; os._exit(1)", "import os; os.kill(os.getpid(), 9)",
                                     "b = b\"x\" * 900_000_000" };

START_TEST(a_service_that_the_agent_breaks_costs_the_pack)
{
    write_services(OBEDIENT, TESTS);
    use_base_image();
    assert_exit(EVAL_COMMAND(format(FETCH "; curl -s store -H 'Do: %s'; sleep 0.5", harms[_i])), 0);
    assert_json(result_at("episodes.0.end"), "\"finished\"");
    assert_json(result_at("episodes.0.quality"), "0.5");
}
END_TEST

START_TEST(a_service_has_its_settings_and_ends_with_its_program)
{
    write_services(
        "  store:\n    image: base\n    restart: on-failure\n    tmpfs: /scratch\n    shm_size: "
        "100m\n"
        "    env_file: store.env\n    environment: {A: no, B: $FROM_DOT_ENV}\n" HEALTHY
        "    command: sh -c 'cd /scratch; test -e tried || { touch tried; exit 1; }; echo good $$A "
        "$$B $$C $$(df -m --output=size /dev/shm | tail -1) > word; "
        "python3 -m http.server 80 2> log & until grep -q stop log; do sleep 0.1; done'\n",
        TESTS);
    write_text("suite/scenarios/shop/environment/.env", "FROM_DOT_ENV=b\n");
    write_text("suite/scenarios/shop/environment/store.env", "A=overruled\nC=c\n");
    use_base_image();
    assert_exit(EVAL_COMMAND(FETCH "; cat /app/out; curl -s store/stop > /dev/null; while curl "
                                   "-sfo /dev/null store/word; do sleep 0.1; done",
                             "--timeout", "30"),
                0);
    ck_assert_str_eq(episode_file("shop", "answer.txt"), "good no b c 100\n");
    assert_json(result_at("episodes.0.end"), "\"finished\"");
}
END_TEST

START_TEST(a_shared_verifier_reaches_a_name_that_the_agent_has_added)
{
    write_task("named",
               (struct task_files){
                   ON_BASE, "check name curl -sf shop.example.org\ncheck number curl -sf 127.0.0.2",
                   "echo 127.0.0.1 shop.example.org >> /etc/hosts; python3 -m http.server 80 > "
                   "/dev/null 2>&1 &\nuntil curl -s localhost; do sleep 0.1; done" });
    use_base_image();
    assert_exit(EVAL("--model", "reference"), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
}
END_TEST

START_TEST(a_verifier_has_its_own_image_and_services)
{
    write_task("own",
               (struct task_files){ "artifacts = ['out']\n" ON_BASE
                                    "[verifier]\nenvironment_mode = 'separate'\n",
                                    "check same test \"$(curl -s store/word)\" = $(cat /app/out)",
                                    "curl -sfm 1 store/word && exit; echo good > out" });
    write_text("suite/scenarios/own/tests/Dockerfile", "FROM base\nCOPY test.sh /tests/\n");
    write_text("suite/scenarios/own/tests/docker-compose.yaml", "services:\n" STORE);
    use_base_image();
    assert_exit(EVAL("--model", "reference"), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
    assert_exit(TRAJRUN("replay", "run"), 0);
}
END_TEST

START_TEST(an_images_skills_are_named_in_the_instruction)
{
    write_task("skilled",
               (struct task_files){ "[environment]\nskills_dir = '/skills'\n", "check any true" });
    write_text("suite/scenarios/skilled/environment/skills/greet/SKILL.md", "Wave.");
    write_text("suite/scenarios/skilled/environment/Dockerfile",
               "FROM base\nCOPY skills /skills\n");
    use_base_image();
    assert_exit(EVAL_COMMAND("cat $(grep -o '/skills/.*md$' /workspace/INSTRUCTION.md)"), 0);
    ck_assert_str_eq(episode_file("skilled", "answer.txt"), "Wave.");
}
END_TEST

START_TEST(a_pack_cannot_block_the_files_that_a_task_puts_in_the_workspace)
{
    write_task("inside",
               (struct task_files){ "[environment]\ndocker_image = 'base'\nworkdir = '/workspace'",
                                    "check given grep -q mine data/a" });
    write_text("suite/scenarios/inside/environment/data/a", "mine\n");
    write_text("SKILL.md",
               "{\"schema_version\": 1, \"files\": {\"SKILL.md\": \"Work.\", \"data\": \"\"}}");
    use_base_image();
    assert_exit(EVAL_COMMAND("true"), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
}
END_TEST

/* The worker reads that file with its own rights, which the agent must not borrow. */
START_TEST(a_link_in_the_place_of_the_hosts_file_is_not_followed)
{
    write_task("named", (struct task_files){ ON_BASE, "check any true; echo \"$no_proxy\"" });
    use_base_image();
    assert_exit(EVAL_COMMAND("echo 10.1.1.1 elsewhere > /app/names; ln -sf /app/names /etc/hosts"),
                0);
    assert_contains(episode_file("named", "verifier.log"), "localhost");
    assert_lacks(episode_file("named", "verifier.log"), "elsewhere");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_service_is_reached_by_name_and_has_its_own_files_and_processes, 0,
                        2);
    tcase_add_test(tests, services_start_in_order_and_only_neighbours_meet);
    tcase_add_loop_test(tests, a_service_that_cannot_start_leaves_no_score, 0, ARRAY_LEN(broken));
    tcase_add_loop_test(tests, a_service_that_the_agent_breaks_costs_the_pack, 0, ARRAY_LEN(harms));
    tcase_add_test(tests, a_service_has_its_settings_and_ends_with_its_program);
    tcase_add_test(tests, a_shared_verifier_reaches_a_name_that_the_agent_has_added);
    tcase_add_test(tests, a_verifier_has_its_own_image_and_services);
    tcase_add_test(tests, an_images_skills_are_named_in_the_instruction);
    tcase_add_test(tests, a_pack_cannot_block_the_files_that_a_task_puts_in_the_workspace);
    tcase_add_test(tests, a_link_in_the_place_of_the_hosts_file_is_not_followed);
}
