/* A libFuzzer target for the HTTP server's connections; server_script.h says what must hold. */
#include "net/server_script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct weft_io *io;

	if (!io)
		require(!weft_io_create(WEFT_IO_AUTO, &io));
	play_script(io, data, size);
	return 0;
}
