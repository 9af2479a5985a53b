/* The node: scheme, whose modules are the files in modules/. */
#include "js/module.h"

/* The newest modules are reached by the scheme alone, as packages had taken their names. */
static bool is_known_bare(const char *name)
{
	static const char *const newest[] = { "sea", "sqlite", "test", "test/reporters" };

	for (size_t i = 0; i < ARRAY_SIZE(newest); i++) {
		if (!strcmp(name, newest[i]))
			return false;
	}
	return true;
}

JS_MODULE("node:", .exposure = JS_IN_FUNCTION | JS_IN_PROGRAM, .folder = "node/modules",
	  .bare = is_known_bare);
