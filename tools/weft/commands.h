/* The sub-commands of weft. Each file registers its own with REGISTER_SUBCOMMAND(). */
#ifndef WEFT_COMMANDS_H
#define WEFT_COMMANDS_H

#include <stdbool.h>

#include "js/registry.h"

/**
 * struct subcommand
 * @operands: for the list in `weft --help`, as is @summary
 * @remote:   it is listed among the commands for a running host; see "remote.h"
 * @main:     @argv[0] is the sub-command's name, and it returns an exit status
 */
struct subcommand {
	const char *name, *operands, *summary;
	bool remote;
	int (*main)(int argc, char **argv);
};

JS_REGISTRY(subcommand);
#define REGISTER_SUBCOMMAND(variable) JS_REGISTER(subcommand, &variable)

#endif
