/* Tells a program which version of the library it runs on. */
#include <weft/version.h>

const char *weft_version(void)
{
	return WEFT_VERSION;
}
