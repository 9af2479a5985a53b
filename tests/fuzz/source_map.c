/* The input is a source map, and also a script that may end with a link to one. */
#include "js/source_map.h"
#include "fuzz.h"

static void look_up(struct weft_str json)
{
	WEFT_AUTO_BUF struct weft_buf error = { 0 };
	struct weft_ledger arena;
	struct source_map *map;

	weft_ledger_init(&arena, NULL, SIZE_MAX);
	map = source_map_parse(&arena, json, NULL, &error);
	assert(!map == !!error.len);
	for (uint32_t i = 0; map && i < 64; i++) {
		struct source_place place = { "", i % 8, i / 8 * 5 };

		if (source_map_find(map, &place))
			assert(strlen(place.file) <= 3 * json.len);
	}
	weft_ledger_release(&arena);
}

static void fuzz(struct weft_str input)
{
	WEFT_AUTO_BUF struct weft_buf json = { 0 };

	look_up(input);
	if (source_map_unpack(source_map_url(input), &json) && weft_buf_cstr(&json))
		look_up(weft_buf_str(&json));
}
