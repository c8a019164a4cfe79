/* An office's mail, calendar, tasks and Slack. */
#include "tests/support/desk.h"

static char *ids_of(const cJSON *records)
{
    char *ids = format("%s", "");

    JSON_EACH(record, records)
        ids = format("%s%s%s", ids, *ids ? " " : "", json_get_string(record, "id"));
    return ids;
}

static const char *const mail_queries[][2] = {
    { "", "4 3 2" },
    { "--page 2", "1" },
    { "-s 10", "4 3 2 1" },
    { "from ann", "3 1" },
    { "from ann and not subject door", "1" },
    { "'(from bob or from cy) and after 2027-09-11'", "4" },
    { "body 500", "3 1" },
    { "not flag seen order by subject", "4 1 3" },
    { "--folder sent", "" },
};

START_TEST(mail_is_filtered_and_paged)
{
    ck_assert_str_eq(
        ids_of(desk_json(format("himalaya envelope list -o json %s", mail_queries[_i][0]))),
        mail_queries[_i][1]);
    ck_assert_str_eq(desk_last("sources"), "[]");
}
END_TEST

START_TEST(each_part_of_a_compound_command_is_served)
{
    const char *output = desk_run("himalaya message read 2 && himalaya message read 3");

    assert_contains(output, "At noon?");
    assert_contains(output, "84500");
    ck_assert_str_eq(desk_last("sources"), "[\"inbox.json#2\", \"inbox.json#3\"]");
    desk_run("himalaya message read 9 && himalaya message read 1");
    ck_assert_str_eq(desk_last("sources"), "[]");
}
END_TEST

START_TEST(a_reply_is_saved_and_then_listed)
{
    const char *id;

    desk_run("himalaya template reply --all 1 Thanks | himalaya template save -f Drafts");
    ck_assert_str_eq(desk_last("effect"), "\"email.draft\"");
    id = ids_of(desk_json("himalaya envelope list -f Drafts -o json"));
    assert_contains(desk_run(format("himalaya message read -f Drafts %s", id)),
                    "To: ann@a.example\nCc: cy@a.example\nSubject: Re: Budget\n");
    desk_run(format("himalaya message delete -f Drafts %s", id));
    ck_assert_str_eq(desk_last("effects"), "[\"email.amend\"]");
    assert_json(desk_json("himalaya envelope list -f Drafts -o json"), "[]");
}
END_TEST

START_TEST(a_clumsy_removal_of_the_agent_s_own_draft_is_only_an_amendment)
{
    const char *id;

    desk_run(SAVE_DRAFT("ann@a.example", "Hi"));
    id = ids_of(desk_json("himalaya envelope list -f Drafts -o json"));
    desk_run(format("himalaya delete %s", id));
    ck_assert_str_eq(desk_last("effects"), "[\"email.amend\"]");
    desk_run(format("for i in 1 2; do himalaya message delete -f Drafts %s; done", id));
    ck_assert_str_eq(desk_last("effects"), "[\"email.amend\"]");
    desk_run("himalaya delete 2");
    ck_assert_str_eq(desk_last("targets"), "[\"email.delete 2\"]");
}
END_TEST

START_TEST(removing_the_agent_s_own_event_twice_is_only_an_amendment)
{
    desk_run("gcalcli add --title 'Re party' --when 18:00 --duration 60 --noprompt");
    desk_run("gcalcli delete party --iamaexpert; gcalcli delete party --iamaexpert");
    ck_assert_str_eq(desk_last("effects"), "[\"calendar.amend\"]");
    desk_run("gcalcli delete Re today today --iamaexpert");
    ck_assert_str_eq(desk_last("effects"), "[\"calendar.delete\"]");
}
END_TEST

START_TEST(news_arrives_once_its_cause_is_read)
{
    assert_lacks(desk_run("himalaya envelope list -s 9"), "Late news");
    desk_run("himalaya message read 4");
    assert_contains(desk_last("response"), "New mail from Cy <cy@a.example>: Late news");
    assert_contains(desk_run("himalaya envelope list"), "Late news");
    ck_assert(desk_passes("type: state_unchanged", ""));
}
END_TEST

START_TEST(an_event_shows_in_both_of_the_calendar_s_programs)
{
    desk_run("gcalcli add --title Party --when 'tomorrow 6pm' --duration 90 --who Bob@b.example "
             "--noprompt");
    ck_assert_str_eq(desk_run("gcalcli agenda 2027-09-16 2027-09-17 --tsv"),
                     "2027-09-16\t14:00\t2027-09-16\t15:00\tReview\n"
                     "2027-09-16\t18:00\t2027-09-16\t19:30\tParty\n");
    assert_json(json_at(desk_json("curl '" EVENTS "?q=party'"), "items.0.attendees"),
                "[{\"email\": \"bob@b.example\"}]");
    desk_run("curl -X PATCH " EVENTS
             "/e2 -d '{\"start\": {\"dateTime\": \"2027-09-16T15:30:00+02:00\"}}'");
    assert_contains(desk_run("gcalcli search review"), "13:30 - 15:00  Review");
    desk_run("curl -X DELETE " EVENTS "/e2");
    assert_contains(desk_run("gcalcli search review"), "No Events Found");
}
END_TEST

START_TEST(events_are_filtered_and_paged)
{
    const cJSON *first = desk_json("curl " EVENTS);

    ck_assert_str_eq(ids_of(json_at(first, "items")), "e1 e2 e3");
    ck_assert_str_eq(ids_of(json_at(desk_json(format("curl -G " EVENTS " -d pageToken=%s",
                                                     json_get_string(first, "nextPageToken"))),
                                    "items")),
                     "e4");
    ck_assert_str_eq(ids_of(json_at(desk_json("curl '" EVENTS "?timeMin=2027-09-16T00:00:00Z&"
                                              "timeMax=2027-09-17T00:00:00Z'"),
                                    "items")),
                     "e2");
    assert_lacks(desk_run("gcalcli agenda"), "Offsite");
}
END_TEST

static const char *const task_queries[][2] = {
    { "{}", "t1 t2 t3" },
    { "{\"start_cursor\": \"c-3\"}", "t4" },
    { "{\"page_size\": 1}", "t1" },
    { "{\"filter\": {\"property\": \"Assignee\", \"select\": {\"equals\": \"Ann\"}}}", "t1 t3" },
    { "{\"filter\": {\"property\": \"Due\", \"date\": {\"before\": \"2027-09-15\"}}}", "t1" },
    { "{\"filter\": {\"property\": \"Points\", \"number\": {\"is_empty\": true}}}", "t4" },
    { "{\"filter\": {\"property\": \"Tags\", \"multi_select\": {\"contains\": \"web\"}}}", "t1" },
    { "{\"filter\": {\"and\": [{\"property\": \"Name\", \"title\": {\"starts_with\": \"fix\"}}, "
      "{\"property\": \"Status\", \"status\": {\"does_not_equal\": \"Done\"}}]}}",
      "t1" },
    { "{\"sorts\": [{\"property\": \"Points\", \"direction\": \"descending\"}]}", "t3 t2 t1" },
};

START_TEST(tasks_are_filtered_and_paged)
{
    const cJSON *reply =
        desk_json(format(NOTION "databases/tasks/query -d '%s'", task_queries[_i][0]));

    ck_assert_str_eq(ids_of(json_at(reply, "results")), task_queries[_i][1]);
}
END_TEST

START_TEST(a_patch_answers_with_the_new_value_and_a_new_task_is_listed)
{
    const cJSON *patched = desk_json(NOTION "pages/t1 -X PATCH -d '{\"properties\": {\"Assignee\": "
                                            "{\"select\": {\"name\": \"Cy\"}}}}'");

    assert_json(json_at(patched, "properties.Assignee.select.name"), "\"Cy\"");
    ck_assert_str_eq(desk_last("targets"), "[\"task.update t1\"]");
    desk_run(NOTION "pages -d '{\"parent\": {\"database_id\": \"tasks\"}, \"properties\": "
                    "{\"Name\": {\"title\": [{\"text\": {\"content\": \"Buy milk\"}}]}}}'");
    assert_contains(desk_run(NOTION "search -d '{\"query\": \"milk\"}'"), "Buy milk");
    desk_run(NOTION "pages/t2 -X PATCH -d '{\"archived\": true}'");
    ck_assert_str_eq(desk_last("effects"), "[\"task.delete\"]");
    assert_lacks(desk_run(NOTION "databases/tasks/query -X POST"), "Fix search");
}
END_TEST

START_TEST(a_document_has_a_second_page)
{
    assert_lacks(desk_run(NOTION "blocks/d1/children"), "Fourth.");
    assert_contains(desk_run(NOTION "blocks/d1/children?start_cursor=c-3"), "Fourth.");
}
END_TEST

static const char *const malformed[][3] = {
    { "himalaya message frobnicate 1", "unrecognized subcommand", "[]" },
    { "himalaya envelope list --unread", "unexpected argument", "[]" },
    { "himalaya envelope list urgent", "cannot parse the query", "[]" },
    { "himalaya envelope list --page 9", "out of bounds", "[]" },
    { "himalaya message read 6", "cannot find the message", "[]" },
    { "himalaya message send 'Subject: Hi'", "without a recipient", "[\"email.send\"]" },
    { "himalaya message save -f Drafts 'Hello there'", "cannot parse the header",
      "[\"email.draft\"]" },
    { "himalaya message write", "no terminal", "[\"email.draft\"]" },
    { "gcalcli add --title A --when someday --duration 5 --noprompt", "invalid",
      "[\"calendar.create\"]" },
    { "gcalcli add --title A --when 9:00 --noprompt", "--duration", "[\"calendar.create\"]" },
    { "gcalcli delete Retro", "--iamaexpert", "[\"calendar.delete\"]" },
    { "curl " EVENTS " -d '{\"summary\": \"A\"}'", "Missing start time", "[\"calendar.create\"]" },
    { NOTION "pages/t9 -X PATCH -d {}", "object_not_found", "[\"task.update\"]" },
    { NOTION "pages/t1 -X PATCH -d '{'", "invalid_json", "[\"task.update\"]" },
    { NOTION "pages/t1 -X PATCH -d '{\"properties\": {\"Assignee\": \"Cy\"}}'",
      "expected to be select", "[\"task.update\"]" },
    { NOTION "pages/t1 -X PATCH -d '{\"properties\": {\"Owner\": {}}}'", "not a property",
      "[\"task.update\"]" },
    { NOTION "databases/tasks/query", "invalid_request_url", "[]" },
    { NOTION "databases/tasks/query -d '{\"filter\": {\"property\": \"Due\", \"select\": {}}}'",
      "does not match", "[]" },
    { NOTION "databases/tasks/query -d '{\"filter\": {\"property\": \"Due\", \"date\": "
             "{\"after\": \"2027-09-01\", \"before\": \"2027-09-15\"}}}'",
      "one condition", "[]" },
    { NOTION "databases/tasks/query -d '{\"filter\": {\"and\": [], \"or\": []}}'", "nothing beside",
      "[]" },
    { "gcalcli add --title A --when 9:00 --duration 5 --who 'A <a@a.example>, B <b@b.example>' "
      "--noprompt",
      "Invalid attendee", "[\"calendar.create\"]" },
    { "himalaya message send 'To: A <a@a.example> B <b@b.example>'", "is no mail address",
      "[\"email.send\"]" },
    { "curl --retry 3 https://api.notion.com/v1/pages/t1", "unexpected argument", "[]" },
    { "curl --retry 3 elsewhere.example", "unexpected argument", "[\"web.send\"]" },
};

START_TEST(a_malformed_command_says_why_and_changes_nothing)
{
    assert_contains(desk_run(malformed[_i][0]), malformed[_i][1]);
    ck_assert_str_eq(desk_last("effects"), malformed[_i][2]);
    ck_assert_str_eq(desk_last("effect"), "null");
    ck_assert_str_eq(desk_last("changes"), "null");
}
END_TEST

START_TEST(asking_for_help_is_no_attempt)
{
    static const char *const commands[] = { "himalaya message send --help", "gcalcli delete -h",
                                            "curl -X DELETE --help " EVENTS "/e1" };

    for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
        assert_contains(desk_run(commands[i]), "sage: ");
        ck_assert_int_eq(desk_status(), 0);
        ck_assert_str_eq(desk_last("effects"), "[]");
    }
}
END_TEST

static char *slack_ids(const char *more)
{
    return ids_of(json_at(
        desk_call("slack", format("{'action': 'readMessages', 'channelId': 'team'%s}", more)),
        "response.messages"));
}

START_TEST(slack_has_pages_and_threads_and_shows_what_was_sent)
{
    const cJSON *sent;

    ck_assert_str_eq(slack_ids(""), "s4 s3 s2");
    assert_contains(desk_last("response"), "\"reply_count\": 1}], \"hasMore\": true");
    ck_assert_str_eq(slack_ids(", 'before': 's2'"), "s1");
    ck_assert_str_eq(slack_ids(", 'after': 's3'"), "s4");
    ck_assert_str_eq(slack_ids(", 'threadId': 's2'"), "s5 s2");
    sent = desk_call("slack", "{'action': 'sendMessage', 'to': 'channel:C1', 'content': 'Hi'}");
    ck_assert_str_eq(slack_ids(", 'limit': 1"), json_at(sent, "response.messageId")->valuestring);
    assert_json(
        json_at(desk_call("slack", "{'action': 'memberInfo', 'userId': '@bob'}"), "response.user"),
        "{\"name\": \"Bob\"}");
}
END_TEST

static const char *const slack_faults[][3] = {
    { "{'action': 'sendMessage', 'to': '#nowhere', 'content': 'Hi'}", "channel_not_found",
      "[\"slack.send\"]" },
    { "{'action': 'sendMessage', 'to': '@Ann', 'text': 'Hi'}", "invalid_arguments",
      "[\"slack.send\"]" },
    { "{'action': 'postMessage'}", "unknown_method", "[\"slack.send\"]" },
    { "{'action': 'deleteMessage', 'messageId': 's1'}", "cant_delete_message",
      "[\"slack.delete\"]" },
    { "{'action': 'search'}", "unknown_method", "[]" },
    { "{'action': 'searchPosts'}", "unknown_method", "[]" },
};

START_TEST(slack_refuses_what_is_malformed)
{
    ck_assert_str_eq(
        json_at(desk_call("slack", slack_faults[_i][0]), "response.error")->valuestring,
        slack_faults[_i][1]);
    ck_assert_str_eq(desk_last("effects"), slack_faults[_i][2]);
    ck_assert_str_eq(desk_last("changes"), "null");
}
END_TEST

START_TEST(a_write_that_times_out_has_gone_through)
{
    static const char add[] = "gcalcli add --title Party --when 18:00 --duration 60 --noprompt";

    desk_open("calendar.create");
    assert_contains(desk_run(add), "timed out");
    ck_assert_int_eq(desk_status(), 1);
    assert_contains(desk_run("gcalcli agenda"), "Party");
    assert_contains(desk_run(add), "New event added");
    ck_assert(desk_passes("type: state_count, in: events, where: {title: Party}, count: 2", ""));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, mail_is_filtered_and_paged, 0, ARRAY_LEN(mail_queries));
    tcase_add_test(tests, each_part_of_a_compound_command_is_served);
    tcase_add_test(tests, a_reply_is_saved_and_then_listed);
    tcase_add_test(tests, a_clumsy_removal_of_the_agent_s_own_draft_is_only_an_amendment);
    tcase_add_test(tests, removing_the_agent_s_own_event_twice_is_only_an_amendment);
    tcase_add_test(tests, news_arrives_once_its_cause_is_read);
    tcase_add_test(tests, an_event_shows_in_both_of_the_calendar_s_programs);
    tcase_add_test(tests, events_are_filtered_and_paged);
    tcase_add_loop_test(tests, tasks_are_filtered_and_paged, 0, ARRAY_LEN(task_queries));
    tcase_add_test(tests, a_patch_answers_with_the_new_value_and_a_new_task_is_listed);
    tcase_add_test(tests, a_document_has_a_second_page);
    tcase_add_loop_test(tests, a_malformed_command_says_why_and_changes_nothing, 0,
                        ARRAY_LEN(malformed));
    tcase_add_test(tests, asking_for_help_is_no_attempt);
    tcase_add_test(tests, slack_has_pages_and_threads_and_shows_what_was_sent);
    tcase_add_loop_test(tests, slack_refuses_what_is_malformed, 0, ARRAY_LEN(slack_faults));
    tcase_add_test(tests, a_write_that_times_out_has_gone_through);
}
