/* weft.ini either gives settings for every section, or an error. */
#include "host/config/config.h"
#include "fuzz.h"

static void fuzz(struct weft_str input)
{
	WEFT_AUTO_BUF struct weft_buf flags = { 0 }, error = { 0 };
	struct config *config = config_parse("tenants", input, &flags, &error);

	assert(!config == !!error.len);
	if (!config)
		return;
	for (size_t i = 0; i < config->section_count; i++)
		assert(config_settings(config, config->sections[i].name) ==
		       config->sections[i].settings);
	config_free(config);
}
