#include "runner/suite/compose.h"
#include "tests/support/test.h"

static struct compose compose;
static struct error err;

static int try_read(const char *text)
{
    AUTO_STRLIST struct strlist variables = { 0 };

    strlist_add(&variables, "GIVEN=yes");
    setenv("SECRET", "the host's", 1);
    write_text("task/compose.yaml", text);
    write_text("task/data/Dockerfile", "");
    compose_free(&compose);
    return compose_read("task/compose.yaml", &variables, &compose, &err);
}

static char *joined(const struct strlist *list)
{
    return kept(strlist_join(list, "|"));
}

START_TEST(services_come_after_what_they_depend_on)
{
    const struct service *db = NULL;

    assert_ok(try_read("\xEF\xBB\xBFservices:\r\n"
                       "  main: {depends_on: [api]}\r\n"
                       "  api: {build: data, depends_on: {db: {condition: service_healthy}}}\r\n"
                       "  debug: {image: x, profiles: [debug]}\r\n"
                       "  db:\r\n    image: x\r\n    command: serve --name 'a b'\r\n"
                       "    environment: [A=$GIVEN, 'B=${SECRET:-none}', SECRET, C=$$D]\r\n"
                       "    healthcheck: {test: [CMD, ok], interval: 1m30s}\r\n"
                       "    deploy: {resources: {limits: {memory: 1g, cpus: '0.5'}}}\r\n"),
              err);
    db = &compose.services[0];
    ck_assert_uint_eq(compose.count, 3);
    ck_assert(compose_find(&compose, "api") == 1 && compose_find(&compose, "main") == 2);
    ck_assert_str_eq(joined(&db->command), "serve|--name|a b");
    ck_assert_str_eq(joined(&db->env), "A=yes|B=none|C=$D");
    ck_assert(db->health_check.interval_sec == 90 && db->memory_mb == 1024 && db->cpus == 0.5);
    ck_assert(compose.services[1].dependencies[0].awaited == AWAIT_HEALTHY);
}
END_TEST

START_TEST(what_docker_gives_anyway_is_accepted)
{
    assert_ok(
        try_read("services:\n"
                 "  a: {image: x, cap_add: [NET_RAW], volumes: ['./data:/d:z,ro']}\n"
                 "  b: {image: x, volumes: ['./data:/d:ro,z', './data/Dockerfile:/e:rprivate']}\n"),
        err);
    ck_assert(compose.services[0].volumes[0].is_read_only);
    ck_assert(!compose.services[1].volumes[1].is_read_only);
}
END_TEST

START_TEST(a_user_and_group_are_no_number_in_base_60)
{
    assert_ok(try_read("services:\n  main: {user: 33:33}\n"), err);
    ck_assert_str_eq(compose.services[0].user, "33:33");
}
END_TEST

static const char *const faults[][2] = {
    { "privileged: true", "\"privileged\" is refused" },
    { "devices: [/dev/kvm]", "\"devices\" is refused" },
    { "network_mode: host", "\"network_mode\" is refused" },
    { "pid: host", "\"pid\" is refused" },
    { "cap_add: [SYS_ADMIN]", "never has SYS_ADMIN" },
    { "extra_hosts: ['h:host-gateway']", "\"extra_hosts\" is refused" },
    { "deploy: {resources: {reservations: {devices: [{}]}}}", "\"devices\" is refused" },
    { "volumes: ['/etc:/data']", "\"/etc\" is outside task" },
    { "volumes: ['../:/data']", "\"../\" is outside task" },
    { "volumes: ['./link:/data']", "\"./link\" is outside task" },
    { "volumes: [{type: bind, source: /etc, target: /data}]", "\"/etc\" is outside task" },
    { "build: ..", "\"..\" is outside task" },
    { "build: absent", "task/absent is missing" },
    { "depends_on: [absent]", "depends on \"absent\", which is not there" },
    { "depends_on: [db]", "waits on a circle" },
    { "enviroment: {}", "did you mean \"environment\"" },
    { "healthcheck: {interval: soon}", "must be a time" },
    { "command: '${SECRET:?give it}'", "SECRET" },
    { "hostname: \"a\\n1.2.3.4 b\"", "no name for a host" },
};

START_TEST(fault_is_refused_by_name_and_line)
{
    shell("mkdir task; ln -s .. task/link");
    ck_assert_int_eq(try_read(format("services:\n  db: {image: x, %s}\n", faults[_i][0])), -1);
    assert_contains(err.message, "task/compose.yaml: line 2: ");
    assert_contains(err.message, faults[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, services_come_after_what_they_depend_on);
    tcase_add_test(tests, what_docker_gives_anyway_is_accepted);
    tcase_add_loop_test(tests, fault_is_refused_by_name_and_line, 0, ARRAY_LEN(faults));
    tcase_add_test(tests, a_user_and_group_are_no_number_in_base_60);
}
