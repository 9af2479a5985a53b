/* Source maps (ECMA-426). A map never changes once it is parsed, so any thread may use it. */
#ifndef WEFT_JS_SOURCE_MAP_H
#define WEFT_JS_SOURCE_MAP_H

#include <weft/buf.h>

struct compiler_guard;
struct source_map;

/* Lines and columns count from 1, as in a stack trace. */
struct source_place {
	const char *file;
	uint32_t line, column;
};

/**
 * source_map_parse() - a pure function of @json, which has a NUL after it
 * @arena: owns the map, and whatever a failure leaves behind
 * @guard: optional
 *
 * Return: the map; or NULL, with the cause in @error.
 */
struct source_map *source_map_parse(struct weft_ledger *arena, struct weft_str json,
				    struct compiler_guard *guard, struct weft_buf *error);

/** source_map_find() - turn a @place in the generated file into the original one, if it has one */
bool source_map_find(const struct source_map *map, struct source_place *place);

/** source_map_url() - what the comment at the end of @source links to; empty if there is none */
struct weft_str source_map_url(struct weft_str source);

/** source_map_unpack() - append the map that a base64 data: @url holds; false for any other URL */
bool source_map_unpack(struct weft_str url, struct weft_buf *json);

#endif
