#include "runner/cli/cli.h"
#include "runner/cli/commands.h"

#include <stdio.h>

static const struct command commands[] = {
    { "image", command_image, "import, list and prune the images that tasks run in" },
    { "pack", command_pack, "build, check or hash a skill pack" },
    { 0 },
};

int main(int argc, char **argv)
{
    if (argc == 2 && streq(argv[1], "--version")) {
        puts("trajrun " TRAJRUN_VERSION);
        return EXIT_OK;
    }
    return cli_dispatch("trajrun", "Runs an AI agent with a skill pack in a jail, and scores it.",
                        commands, argc, argv);
}
