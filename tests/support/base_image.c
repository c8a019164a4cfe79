#include "tests/support/base_image.h"

#include "tests/support/debian.h"

/* mmdebstrap gives the new root as $1. pytest is pure Python, so the host's pip can fetch it.
 * mmdebstrap puts later times back to its own start, which would make the compiled files stale. */
static const char customize[] =
    "set -e\n"
    "python3 -m pip install --quiet --no-compile --disable-pip-version-check \\\n"
    "  --target \"$1/tmp/pip\" pytest==8.4.1 pytest-json-ctrf==0.3.5\n"
    "chroot \"$1\" sh -ec '\n"
    "  sed \"1c#!/usr/bin/python3\" /tmp/pip/bin/pytest > /usr/local/bin/pytest\n"
    "  chmod 755 /usr/local/bin/pytest; rm -r /tmp/pip/bin\n"
    "  packages=$(python3 -c \"import site; print(site.getsitepackages()[0])\")\n"
    "  mkdir -p $packages; mv /tmp/pip/* $packages; rmdir /tmp/pip\n"
    "  find $packages -exec touch -d 2020-01-01 {} +\n"
    "  python3 -m compileall -q $packages\n"
    "  useradd -m -s /bin/bash agent; install -d -o agent /app'\n";

static void make_base(const char *target)
{
    write_text("customize.sh", customize);
    debian_bootstrap(format("--include=python3,curl,git,openssh-server,sudo,iputils-ping,procps "
                            "--format=tar --customize-hook='sh %s/customize.sh \"$1\"'",
                            kept(realpath(".", NULL))),
                     target);
}

const char *base_rootfs(void)
{
    return debian_make_once(BUILD_DIR "/base.tar", make_base);
}

void use_base_image(void)
{
    char *cache = format("%s/cache", program_dir());

    setenv("XDG_CACHE_HOME", cache, 1);
    if (!dir_exists(AT_FDCWD, cache))
        assert_exit(TRAJRUN("image", "import", base_rootfs(), "--name", "base"), 0);
}

static void make_node(const char *target)
{
    debian_bootstrap("--include=nodejs,mocha --format=tar --customize-hook='mkdir \"$1/app\"'",
                     target);
}

void use_node_image(void)
{
    char *cache = format("%s/node-cache", program_dir());

    setenv("XDG_CACHE_HOME", cache, 1);
    if (!dir_exists(AT_FDCWD, cache))
        assert_exit(TRAJRUN("image", "import", debian_make_once(BUILD_DIR "/node.tar", make_node),
                            "--name", "node"),
                    0);
}

void use_base_image_unprivileged(void)
{
    shell("cp '%s' base.tar", base_rootfs());
    run_unprivileged(true);
    assert_exit(TRAJRUN("image", "import", "base.tar", "--name", "base"), 0);
}

cJSON *write_case(const char *file, int index)
{
    cJSON *line =
        cJSON_GetArrayItem(read_json_lines(format(SOURCE_DIR "/tests/data/%s", file)), index);

    JSON_EACH(text, json_at(line, "files"))
        write_text(format("suite/scenarios/case/%s", text->string), text->valuestring);
    return line;
}

int count_cases(const char *file)
{
    AUTO_FREE char *path = path_join(SOURCE_DIR "/tests/data", file);
    AUTO_BUF struct buf text = { 0 };
    struct error err = { 0 };
    int count = 0;

    if (file_read(AT_FDCWD, path, 16 * MIB, &text, &err) < 0)
        abort();
    for (size_t i = 0; i < text.len; i++)
        count += text.data[i] == '\n';
    return count;
}
