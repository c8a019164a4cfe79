/* Real programs that need what Docker allows, in an image. */
#include "tests/support/base_image.h"

#define AS_AGENT "[agent]\nuser = 'agent'\n"

static void use_image(bool is_unprivileged)
{
    if (is_unprivileged)
        use_base_image_unprivileged();
    else
        use_base_image();
}

static void assert_reference_is_perfect(void)
{
    assert_exit(EVAL("--model", "reference"), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
}

/* The loop is over who runs trajrun. Each time, the jail's root and its ordinary user log in. */
START_TEST(git_is_cloned_over_ssh)
{
    static const char solution[] =
        "set -e; ssh-keygen -qt ed25519 -N '' -f /app/key\n"
        "for home in /root /home/agent; do\n"
        "  mkdir $home/.ssh; cp key $home/.ssh/id_ed25519; cp key.pub $home/.ssh/authorized_keys\n"
        "  echo 'StrictHostKeyChecking no' > $home/.ssh/config\n"
        "  git init -q $home/repo; echo $home > $home/repo/file; git -C $home/repo add file\n"
        "  git -C $home/repo -c user.name=a -c user.email=a@b commit -qm first\n"
        "done\n"
        "chown -R agent /home/agent; usermod -p '*' agent; mkdir -p /run/sshd; /usr/sbin/sshd\n"
        "until ssh localhost true; do sleep 0.1; done\n"
        "git clone -q agent@localhost:repo by-solution";

    write_task("ssh", (struct task_files){
                          ON_BASE,
                          "check solution grep -q /home/agent by-solution/file\n"
                          "git clone -q root@localhost:repo /tmp/a\n"
                          "check root grep -q /root /tmp/a/file\n"
                          "su agent -c 'git clone -q agent@localhost:repo /tmp/b'\n"
                          "check user grep -q /home/agent /tmp/b/file\n"
                          "check terminal test \"$(ssh -tt localhost tty </dev/null | cut -c1-9)\" "
                          "= /dev/pts/",
                          solution });
    use_image(_i);
    assert_reference_is_perfect();
    assert_json(result_at("episodes.0.total"), "4");
}
END_TEST

START_TEST(an_ordinary_user_has_sudo_ping_lscpu_and_fallocate)
{
    write_task("tools",
               (struct task_files){ AS_AGENT "[environment]\ncpus = 1\n",
                                    "check sudo test $(stat -c %U owned) = root\n"
                                    "check ping grep -q '1 received' ping\n"
                                    "check lscpu grep -q '^Architecture' lscpu\n"
                                    "check nproc grep -qx 1 nproc\n"
                                    "check fallocate test $(stat -c %s space) = 1048576",
                                    "sudo touch owned; ping -c1 localhost > ping; lscpu > lscpu\n"
                                    "nproc > nproc; fallocate -l 1M space" });
    write_text("suite/scenarios/tools/environment/Dockerfile",
               "FROM base\nWORKDIR /app\n"
               "RUN <<EOF\necho 'agent ALL=NOPASSWD: ALL' > /etc/sudoers.d/agent\nEOF\n");
    use_image(_i);
    assert_reference_is_perfect();
}
END_TEST

START_TEST(what_an_entrypoint_starts_stays_up_for_agent_and_verifier)
{
    write_task("entry", (struct task_files){ "",
                                             "check agent grep -q word fetched\n"
                                             "check verifier curl -sf localhost/word",
                                             "curl -s localhost/word > fetched" });
    write_text("suite/scenarios/entry/environment/start.sh",
               "cd /srv; echo word > word; python3 -m http.server 80 &\nexec \"$@\"\n");
    write_text("suite/scenarios/entry/environment/Dockerfile",
               "FROM base\nWORKDIR /app\nCOPY start.sh /\nENTRYPOINT [\"sh\", \"/start.sh\"]\n");
    use_base_image();
    assert_reference_is_perfect();
    forget_run();
    assert_exit(EVAL_COMMAND("pkill python3; sleep 0.2"), 1);
    assert_json(result_at("episodes.0.status"), "\"scored\"");
}
END_TEST

START_TEST(a_pack_gives_way_to_what_an_entrypoint_has_made)
{
    write_task("made", (struct task_files){
                           "[environment.healthcheck]\ncommand = 'test -e /workspace/db'\n",
                           "check given grep -q mine /workspace/db" });
    write_text("suite/scenarios/made/environment/Dockerfile",
               "FROM base\nWORKDIR /workspace\nENTRYPOINT [\"sh\", \"-c\", \"mkdir data; echo mine "
               "> db; exec \\\"$@\\\"\", \"-\"]\n");
    write_text("SKILL.md", "{\"schema_version\": 1, \"files\": {\"SKILL.md\": \"Work.\", "
                           "\"data\": \"\", \"db\": \"the pack's\", \"notes\": \"Kept.\"}}");
    use_base_image();
    assert_exit(EVAL_COMMAND("cat SKILL.md notes db; touch data/a"), 0);
    ck_assert_str_eq(episode_file("made", "answer.txt"), "Work.Kept.mine\n");
}
END_TEST

START_TEST(an_entrypoint_that_fails_leaves_no_score)
{
    struct invocation run;

    write_task("entry", (struct task_files){ "", "check any true" });
    write_text("suite/scenarios/entry/environment/Dockerfile",
               "FROM base\nENTRYPOINT [\"sh\", \"-c\", \"echo no licence; exit 7\"]\n");
    use_base_image();
    run = EVAL_COMMAND("true");
    assert_exit(run, 3);
    assert_contains(run.err, "the environment of entry cannot start");
    assert_contains(run.err, "no licence");
}
END_TEST

START_TEST(a_built_image_shares_its_bases_files_and_never_changes_them)
{
    write_task("thin", (struct task_files){ "", "check changed grep -q changed /etc/issue",
                                            "echo changed >> /etc/issue" });
    write_text("suite/scenarios/thin/environment/Dockerfile", "FROM base\nWORKDIR /work\n");
    use_base_image_unprivileged();
    assert_reference_is_perfect();
    /* du counts a file with several links once. */
    ck_assert_str_eq(shell("du -sm .cache/trajrun/images/* | awk 'NR == 1 { first = $1 } "
                           "END { print NR, $1 * 10 < first }'"),
                     "2 1\n");
    assert_lacks(shell("cat .cache/trajrun/images/*/rootfs/etc/issue"), "changed");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, git_is_cloned_over_ssh, 0, 2);
    tcase_add_loop_test(tests, an_ordinary_user_has_sudo_ping_lscpu_and_fallocate, 0, 2);
    tcase_add_test(tests, what_an_entrypoint_starts_stays_up_for_agent_and_verifier);
    tcase_add_test(tests, an_entrypoint_that_fails_leaves_no_score);
    tcase_add_test(tests, a_built_image_shares_its_bases_files_and_never_changes_them);
    tcase_add_test(tests, a_pack_gives_way_to_what_an_entrypoint_has_made);
}
