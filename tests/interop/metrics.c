/* --metrics, as the real promtool and node_exporter read it. */
#include "tests/support/origin.h"
#include "tests/support/provider.h"
#include "tests/support/suites.h"

#include <signal.h>

#define BIN "\"$TRAJRUN_INTEROP_DIR\"/prometheus/usr/bin/"
#define CHECK BIN "promtool check metrics"
#define FILE_NAME "textfiles/trajrun.prom"
#define ON(provider) \
    "--model", "a\"} 1\nfake{b=\"\\\377", "--base-url", (provider).url, "--metrics", FILE_NAME

static void prepare(void)
{
    write_workplace("door");
    shell("mkdir textfiles");
}

START_TEST(promtool_accepts_every_stage_and_outcome)
{
    struct provider works = PROVIDER(.cost_usd = 0.01);
    struct provider hangs = PROVIDER(.then = FAULT_SILENCE);
    struct invocation run;

    prepare();
    run = trajrun_start(eval_args(ARGS(ON(hangs))));
    await_text(FILE_NAME, "trajrun_running 1");
    shell(CHECK " < " FILE_NAME);
    kill(run.pid, SIGTERM);
    assert_exit(trajrun_finish(run), 3);
    shell(CHECK " < " FILE_NAME);
    assert_exit(EVAL(ON(works), "--resume"), 0);
    shell(CHECK " < " FILE_NAME);
    shell("if sed 's/^trajrun_running /&x/' " FILE_NAME " | " CHECK "; then exit 1; fi");

    write_text("other.md", "# Other\n");
    write_text("empty.md", "");
    write_text("list",
               "{\"uid\": 1, \"pack\": \"SKILL.md\"}\n{\"uid\": 2, \"pack\": \"other.md\"}\n"
               "{\"uid\": 3, \"pack\": \"other.md\"}\n{\"uid\": 4, \"pack\": \"empty.md\"}\n");
    assert_exit(TRAJRUN("eval", "--packs", "list", "--suite", "suite", ON(works)), 0);
    shell(CHECK " < " FILE_NAME);
    assert_exit(TRAJRUN("eval", "empty.md", ON(works)), 4);
    shell(CHECK " < " FILE_NAME);
}
END_TEST

START_TEST(node_exporter_serves_it_with_labels_as_text)
{
    struct provider provider = PROVIDER();
    char *served;
    int port;
    int fd = listen_on_loopback(&port);

    prepare();
    assert_exit(EVAL(ON(provider)), 0);
    close_fd(&fd);
    served = shell(BIN "prometheus-node-exporter --web.listen-address 127.0.0.1:%d "
                       "--collector.disable-defaults --collector.textfile "
                       "--collector.textfile.directory textfiles > exporter.log 2>&1 &\n"
                       "trap \"kill $!\" EXIT\n"
                       "curl -sS --noproxy '*' --retry 20 --retry-delay 1 --retry-connrefused "
                       "http://127.0.0.1:%d/metrics",
                   port, port);
    assert_contains(served, "\nnode_textfile_scrape_error 0\n");
    assert_contains(served, format("\ntrajrun_final_score{pack_hash=\"%s\"} 0.5\n",
                                   result_at("pack_hash")->valuestring));
    assert_contains(served, "model=\"a\\\"} 1 fake{b=\\\"\\\\\357\277\275\"");
    assert_lacks(served, "\nfake");
}
END_TEST

void add_tests(TCase *tests)
{
    if (!getenv("TRAJRUN_INTEROP_DIR"))
        skip_program("promtool and node_exporter are installed by ./test --interop");
    tcase_add_test(tests, promtool_accepts_every_stage_and_outcome);
    tcase_add_test(tests, node_exporter_serves_it_with_labels_as_text);
}
