/* The commands, one file each. argv[0] is the command's name; each returns the exit code. */
#pragma once

int command_eval(int argc, char **argv);
