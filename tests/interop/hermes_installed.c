/* Where Hermes may be installed: in an image, or in a checkout beside its user's keys. */
#include "tests/interop/real_agent.h"

#define SECRET "sk-own-7d1e"

/* The layout of Hermes's own installer: a wrapper on PATH, and an editable checkout with its venv
 * inside ~/.hermes. Its files are those that PyPI gave. */
static void install_in_home(void)
{
    shell("from=$TRAJRUN_INTEROP_DIR/hermes code=$HOME/.hermes/hermes-agent\n"
          "mkdir -p $code bin && chmod 700 .hermes\n"
          "cp -a $from $code/venv\n"
          "site=$(echo $code/venv/lib/*/site-packages)\n"
          "mv $site/hermes_cli $site/cli.py $code\n"
          "echo '{\"url\": \"file://'$code'\", \"dir_info\": {\"editable\": true}}' "
          "> $(echo $site/hermes_agent-*.dist-info)/direct_url.json\n"
          "sed -i \"1s|.*|#!$code/venv/bin/python3|\" $code/venv/bin/hermes\n"
          "printf '#!/bin/sh\\nexec \"%%s\" \"$@\"\\n' $code/venv/bin/hermes > bin/hermes\n"
          "chmod +x bin/hermes; echo checkout-is-seen > $code/NOTE\n"
          "for file in .hermes/.env .hermes/config.yaml $code/.env $code/cli-config.yaml; do\n"
          "  echo '# " SECRET "' > $file\n"
          "done");
    setenv("PATH", format("%s/bin:%s", getenv("HOME"), getenv("PATH")), 1);
}

START_TEST(an_installation_in_the_home_folder_comes_without_its_keys)
{
    struct provider provider = PROVIDER(
            .script =
                "[{'tool': 'terminal', 'args': {'command': 'grep -rahs -e own-7d -e checkout-is "
                "--include=.env --include=*.yaml --include=NOTE --exclude-dir=proc "
                "--exclude-dir=usr --exclude-dir=lib / > /tmp/out.txt'}}, {'say': 'Done.'}]");

    install_in_home();
    write_task("look",
               (struct task_files){ _i ? ON_DEBIAN : "",
                                    "check looked grep -q checkout-is-seen /tmp/out.txt\n"
                                    "check no_key test -z \"$(grep " SECRET " /tmp/out.txt)\"" });
    write_text("SKILL.md", "# Skill\n");
    if (_i)
        shell("cp '%s' debian.tar", debian_rootfs());
    run_unprivileged(_i);
    if (_i)
        assert_exit(TRAJRUN("image", "import", "debian.tar", "--name", "debian:test"), 0);
    assert_exit(EVAL("--agent", "hermes", ON(provider)), 0);
    assert_json(result_at("episodes.0.quality"), "1.0");
}
END_TEST

/* A stand-in, which shows whose copy ran and how it was called. */
START_TEST(the_copy_in_an_image_comes_first)
{
    struct provider provider = PROVIDER();

    write_text("usr/local/bin/hermes",
               "#!/bin/sh\n[ $1 = --version ] && exec echo 'Stand-in 1'\n"
               "curl -so /dev/null $OPENAI_BASE_URL/chat/completions "
               "-d '{\"messages\":[{\"role\":\"user\",\"content\":\"hi\"}]}'\n"
               "echo $PWD $1 $2; shift 3; echo \"$@\"; ls /.trajrun; true\n");
    shell("chmod +x usr/local/bin/hermes && cp '%s' debian.tar && tar rf debian.tar --owner 0 "
          "--group 0 ./usr/local/bin/hermes",
          debian_rootfs());
    write_task("own", (struct task_files){ ON_DEBIAN, "check it true" });
    assert_exit(TRAJRUN("image", "import", "debian.tar", "--name", "debian:test"), 0);
    assert_exit(EVAL(INSTALLED("hermes"), ON(provider)), 0);
    ck_assert_str_eq(
        episode_file("own", "answer.txt"),
        "/workspace chat -q\n-m scripted -t terminal,file,code_execution,memory --quiet --yolo\n");
    assert_json(result_at("config.agent.version"), "\"Stand-in 1\"");
}
END_TEST

void add_tests(TCase *tests)
{
    if (!getenv("TRAJRUN_INTEROP_DIR"))
        skip_program("Hermes is installed by ./test --interop");
    tcase_add_loop_test(tests, an_installation_in_the_home_folder_comes_without_its_keys, 0, 2);
    tcase_add_test(tests, the_copy_in_an_image_comes_first);
}
