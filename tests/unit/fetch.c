/* Where a pack's URL may lead, as a pure function: nothing here opens a socket or looks a name up.
 */
#include "runner/pack/fetch.h"

#include "tests/support/test.h"

#include <arpa/inet.h>

static const struct {
    const char *allowed; /* --pack-host */
    const char *url;
    const char *resolved;
    uint16_t port;
    bool may_connect;
} cases[] = {
    { NULL, "https://a.example/p", "203.0.113.5", 443, true },
    { NULL, "http://a.example:8080/p", "2001:db8::1", 8080, true },
    { NULL, "http://b\303\274cher.example/p", "203.0.113.5", 80, true },
    { NULL, "http://b\303\274cher.example/p", "10.0.0.1", 80, false },
    { NULL, "http://a.example/p", "127.0.0.1", 80, false },
    { NULL, "http://a.example/p", "0.0.0.0", 80, false },
    { NULL, "http://a.example/p", "172.16.0.1", 80, false },
    { NULL, "http://a.example/p", "192.168.0.1", 80, false },
    { NULL, "http://a.example/p", "100.64.0.1", 80, false },
    { NULL, "http://a.example/p", "169.254.1.1", 80, false },
    { NULL, "http://a.example/p", "::1", 80, false },
    { NULL, "http://a.example/p", "fd00::1", 80, false },
    { NULL, "http://a.example/p", "fe80::1", 80, false },
    { NULL, "http://a.example/p", "::ffff:192.168.0.1", 80, false },
    { NULL, "http://a.example/p", "::10.0.0.1", 80, false },
    { NULL, "http://a.example/p", "64:ff9b::a00:1", 80, false },
    { NULL, "http://a.example/p", "2002:a00:1::", 80, false },
    { NULL, "http://*/p", "10.0.0.1", 80, false },
    { "packs.internal", "http://Packs.Internal/p", "10.0.0.1", 80, true },
    { "packs.internal", "http://packs.internal/p", "169.254.1.1", 80, false },
    { "packs.internal", "http://packs.internal@a.example/p", "10.0.0.1", 80, false },
    { "packs.internal", "http://a.example/packs.internal", "10.0.0.1", 80, false },
    { "10.0.0.1:8000", "http://a.example:8000/p", "10.0.0.1", 8000, true },
    { "10.0.0.1:8000", "http://10.0.0.1:22/p", "10.0.0.1", 22, false },
    { "[::1]", "http://[::1]:8000/p", "::1", 8000, true },
};

START_TEST(only_a_public_or_named_address_is_dialled)
{
    struct sockaddr_in6 six = { AF_INET6, htons(cases[_i].port) };
    struct sockaddr_in four = { AF_INET, htons(cases[_i].port) };
    bool is_four = inet_pton(AF_INET, cases[_i].resolved, &four.sin_addr) == 1;
    struct fetch_policy policy = { 0 };

    ck_assert(is_four || inet_pton(AF_INET6, cases[_i].resolved, &six.sin6_addr) == 1);
    if (cases[_i].allowed)
        strlist_add(&policy.private_hosts, cases[_i].allowed);
    ck_assert_int_eq(
        fetch_may_connect(&policy, cases[_i].url,
                          is_four ? (struct sockaddr *)&four : (struct sockaddr *)&six),
        cases[_i].may_connect);
    strlist_free(&policy.private_hosts);
}
END_TEST

START_TEST(only_http_and_https_are_fetched)
{
    static const char *const refused[] = { "file:///pack.json", "ftp://a.example/p",
                                           "gopher://a.example", "http://", "http://a b/" };
    struct error err = { 0 };

    for (size_t i = 0; i < ARRAY_LEN(refused); i++) {
        ck_assert(fetch_is_url(refused[i]));
        ck_assert_int_eq(fetch_check_url(refused[i], &err), -1);
    }
    assert_ok(fetch_check_url("HTTPS://a.example/p?x=1", &err), err);
    ck_assert(!fetch_is_url("packs/http://x") && !fetch_is_url("SKILL.md") && !fetch_is_url(""));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, only_a_public_or_named_address_is_dialled, 0, ARRAY_LEN(cases));
    tcase_add_test(tests, only_http_and_https_are_fetched);
}
