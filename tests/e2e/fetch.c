/* eval URL. Every URL here leads to a server that the test started. */
#include "tests/support/provider.h"
#include "tests/support/site.h"
#include "tests/support/suites.h"

#define SKILL "# Skill\nRead before you answer.\n"
#define SECRET "s3cret"
#define FETCH(url, ...)                                                                     \
    TRAJRUN("eval", url, "--suite", "suite", "--model", "reference", "-o", "run", "--json", \
            "out.json", __VA_ARGS__)

static char *host;

static char *url_of(const char *name)
{
    return format("http://%s/%s?token=" SECRET, host, name);
}

/* Returns the pack's hash. */
static char *publish(void)
{
    write_workplace("door");
    write_text("site/pack", SKILL);
    host = site_start();
    return format("%.64s", TRAJRUN("pack", "hash", "site/pack").out);
}

static void assert_url_is_unsaid(struct invocation run)
{
    char *said = format("%s%s%s", run.out, run.err, read_text("out.json"));

    assert_lacks(said, SECRET);
    assert_lacks(said, "127.0.0.1");
}

static void assert_fails(struct invocation run, int status, const char *kind, const char *message)
{
    assert_exit(run, status);
    assert_contains(run.err, message);
    assert_json(json_at(read_json("out.json"), "error.kind"), format("\"%s\"", kind));
    assert_url_is_unsaid(run);
    ck_assert(!file_exists(AT_FDCWD, "run"));
}

START_TEST(a_fetched_pack_is_known_only_by_its_hash)
{
    char *hash = publish();
    struct invocation run;

    site_redirect("moved", "/pack?" SECRET);
    run = FETCH(url_of("moved"), "--hash", hash, "--pack-host", host, "--events", "run/events",
                "--metrics", "run/metrics");
    assert_exit(run, 0);
    assert_json(result_at("source"), format("\"%s\"", hash));
    assert_url_is_unsaid(run);
    ck_assert_str_eq(shell("grep -rlF -e " SECRET " -e %s run || true", host), "");
}
END_TEST

START_TEST(loopback_is_refused_however_it_is_spelt)
{
    static const char *const spellings[] = { "127.0.0.1", "2130706433", "0x7f.1", "0177.0.0.1",
                                             "[::ffff:127.0.0.1]" };
    char *hash = publish();

    for (size_t i = 0; i < ARRAY_LEN(spellings); i++)
        assert_fails(
            FETCH(format("http://%s%s/pack", spellings[i], strchr(host, ':')), "--hash", hash), 3,
            "fetch", "leads to a loopback or private address");
    ck_assert_str_eq(read_text("site.log"), "");
}
END_TEST

START_TEST(a_redirect_is_held_to_the_same_rules_and_no_proxy_is_used)
{
    char *other;

    publish();
    other = site_start();
    site_redirect("away", format("http://%s/pack", other));
    site_redirect("file", format("file://%s/site/pack", getenv("HOME")));
    site_redirect("loop", "/loop");
    assert_fails(FETCH(url_of("away"), "--pack-host", host), 3, "fetch", "loopback or private");
    setenv("http_proxy", format("http://%s", host), 1);
    unsetenv("no_proxy");
    unsetenv("NO_PROXY");
    assert_fails(FETCH(format("http://%s/pack", other), "--pack-host", host), 3, "fetch",
                 "loopback or private");
    ck_assert_str_eq(read_text("site.log"), "/away\n");
    assert_fails(FETCH(url_of("file"), "--pack-host", host), 3, "fetch", "the server redirects");
    assert_fails(FETCH(url_of("loop"), "--pack-host", host), 3, "fetch", "more than 5 times");
    ck_assert_str_eq(shell("grep -c loop site.log"), "6\n");
    assert_exit(FETCH(url_of("away"), "--pack-host", "127.0.0.1"), 0);
}
END_TEST

START_TEST(a_failed_download_is_no_score_and_a_bad_pack_is_rejected)
{
    char *hash = publish();

    write_text("site/cut.raw", "HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n" SKILL);
    write_text("site/silent.raw", "");
    write_text("site/other", "# Other\n");
    write_text("site/page", "\n<!DOCTYPE html><title>Sign in</title>");
    shell("yes | head -c 1100000 > site/large\n"
          "printf 'HTTP/1.1 200 OK\\r\\nContent-Encoding: gzip\\r\\n\\r\\n' > site/bomb.raw\n"
          "gzip < site/large >> site/bomb.raw");
#define GET(name, ...) FETCH(url_of(name), "--pack-host", host, ##__VA_ARGS__)
    assert_fails(GET("none", "--hash", hash), 3, "fetch",
                 format("%s: the server answered with status 404", hash));
    assert_fails(GET("cut"), 3, "fetch", "the download failed");
    assert_fails(GET("silent", "--fetch-timeout", "0.2"), 3, "fetch", "took over 0.2 s");
    assert_fails(GET("other", "--hash", hash), 4, "pack", "that --hash names");
    assert_fails(GET("page"), 4, "pack", "sent a web page");
    assert_fails(GET("large"), 4, "pack", "over the limit of 1048576 bytes");
    assert_fails(GET("bomb"), 4, "pack", "over the limit of 1048576 bytes");
    assert_fails(GET("pack", url_of("pack")), 2, "usage", "unexpected argument");
    assert_fails(FETCH(format("ftp://%s/" SECRET, host), "-j1"), 2, "usage", "http:// or https://");
}
END_TEST

/* The scripted provider stands in for an HTTPS server: here it gives its script's raw reply. */
static char *raw_url(struct provider provider)
{
    return format("%s/chat/completions", provider.url);
}

START_TEST(https_needs_a_certificate_that_is_trusted_and_never_steps_down)
{
    char *hash = publish();
    struct provider secure =
        PROVIDER(.https = true,
                 .script = format("[{\"raw\": \"%s\"}]", "# Skill\\nRead before you answer.\\n"));
    struct provider down =
        PROVIDER(.https = true,
                 .script = format("[{'raw': '', 'status': 302, 'header': 'Location: %s'}]",
                                  url_of("pack")));

    assert_fails(FETCH(raw_url(secure), "--pack-host", "127.0.0.1"), 3, "fetch", "certificate");
    setenv("SSL_CERT_FILE", down.certificate, 1);
    assert_fails(FETCH(raw_url(down), "--pack-host", "127.0.0.1"), 3, "fetch", "to plain HTTP");
    setenv("SSL_CERT_FILE", secure.certificate, 1);
    assert_exit(FETCH(raw_url(secure), "--pack-host", "127.0.0.1", "--hash", hash), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_fetched_pack_is_known_only_by_its_hash);
    tcase_add_test(tests, loopback_is_refused_however_it_is_spelt);
    tcase_add_test(tests, a_redirect_is_held_to_the_same_rules_and_no_proxy_is_used);
    tcase_add_test(tests, a_failed_download_is_no_score_and_a_bad_pack_is_rejected);
    tcase_add_test(tests, https_needs_a_certificate_that_is_trusted_and_never_steps_down);
}
