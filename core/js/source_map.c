/* Parsing a source map, and finding the place in the original source for one in a bundle. */
#include "js/source_map.h"

#include <ctype.h>
#include <errno.h>
#include <openssl/evp.h>
#include <stdlib.h>

#include "js/compile.h"

#define NO_SOURCE UINT32_MAX
#define MAX_SOURCES 65536

/* A mapping's fields, in the order in which they are written. All count from 0. */
enum {
	COLUMN,
	SOURCE,
	SOURCE_LINE,
	SOURCE_COLUMN,
	NAME,
	FIELDS
};

struct segment {
	uint32_t line, column, source, source_line, source_column;
};

/* @segments is sorted by place in the generated file. */
struct source_map {
	struct segment *segments;
	const char **sources;
	size_t segment_count, source_count;
};

static bool read_vlq(const char **at, int64_t *value)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	uint64_t bits = 0;

	for (unsigned int shift = 0; shift < 35; shift += 5) {
		const char *found = memchr(digits, **at, sizeof(digits) - 1);

		if (!found)
			return false;
		++*at;
		bits |= (uint64_t)((found - digits) & 31) << shift;
		if (found - digits < 32) {
			*value = bits & 1 ? -(int64_t)(bits >> 1) : (int64_t)(bits >> 1);
			return true;
		}
	}
	return false;
}

/* Adds one mapping to @fields. Return: how many it has, or 0 if it is malformed. */
static int read_mapping(const char **at, int64_t fields[FIELDS])
{
	int count = 0;

	for (int64_t step; **at && **at != ',' && **at != ';'; count++) {
		if (count == FIELDS || !read_vlq(at, &step))
			return 0;
		fields[count] += step;
		if (fields[count] < 0 || fields[count] > INT32_MAX)
			return 0;
	}
	return count == 1 || count >= NAME ? count : 0;
}

static int compare_segments(const void *left, const void *right)
{
	const struct segment *a = left, *b = right;

	if (a->line != b->line)
		return a->line < b->line ? -1 : 1;
	return (a->column > b->column) - (a->column < b->column);
}

static const char *read_mappings(struct weft_ledger *arena, struct source_map *map, const char *at)
{
	struct weft_buf segments = { .ledger = arena };
	int64_t fields[FIELDS] = { 0 };
	uint32_t line = 0;

	while (*at) {
		struct segment segment;
		int count;

		if (*at == ';') {
			fields[COLUMN] = 0;
			line++;
		}
		if (*at == ';' || *at == ',') {
			at++;
			continue;
		}
		count = read_mapping(&at, fields);
		if (!count || (count > 1 && (size_t)fields[SOURCE] >= map->source_count))
			return "its \"mappings\" are malformed";
		segment = (struct segment){ line, fields[COLUMN],
					    count > 1 ? fields[SOURCE] : NO_SOURCE,
					    fields[SOURCE_LINE], fields[SOURCE_COLUMN] };
		weft_buf_add(&segments, &segment, sizeof(segment));
	}
	if (segments.failed)
		return "it is too large";
	map->segments = (struct segment *)segments.data;
	map->segment_count = segments.len / sizeof(struct segment);
	if (map->segment_count)
		qsort(map->segments, map->segment_count, sizeof(struct segment), compare_segments);
	return NULL;
}

static const char *read_sources(struct weft_ledger *arena, struct source_map *map, JSContext *ctx,
				JSValueConst sources, const char *root)
{
	const char *slash = *root && root[strlen(root) - 1] != '/' ? "/" : "";
	int64_t count;

	if (!JS_IsArray(sources) || JS_GetLength(ctx, sources, &count))
		return "it has no \"sources\"; maps made of \"sections\" are not supported";
	if (count <= MAX_SOURCES)
		map->sources = weft_ledger_alloc(arena, count * sizeof(*map->sources));
	if (!map->sources)
		return "it is too large";
	for (uint32_t i = 0; i < count; i++) {
		const char *source = compiler_string(ctx, JS_GetPropertyUint32(ctx, sources, i));
		struct weft_buf name = { .ledger = arena };

		weft_buf_printf(&name, "%s%s%s", root, slash, source ?: "<unknown>");
		map->sources[i] = weft_buf_cstr(&name);
		if (!map->sources[i])
			return "it is too large";
	}
	map->source_count = count;
	return NULL;
}

struct reading {
	struct weft_ledger *arena;
	struct weft_str json;
	struct source_map *map;
	struct weft_buf *error;
};

static const char *read_object(struct reading *reading, JSContext *ctx, JSValueConst object)
{
	const char *mappings = compiler_string(ctx, JS_GetPropertyStr(ctx, object, "mappings"));
	const char *root = compiler_string(ctx, JS_GetPropertyStr(ctx, object, "sourceRoot"));
	JSValue sources = JS_GetPropertyStr(ctx, object, "sources");
	const char *fault = read_sources(reading->arena, reading->map, ctx, sources, root ?: "");

	if (fault)
		return fault;
	return mappings ? read_mappings(reading->arena, reading->map, mappings) :
			  "it has no \"mappings\"";
}

static int read_map(JSContext *ctx, void *arg)
{
	struct reading *reading = arg;
	const char *fault;
	JSValue object;
	int err = compiler_parse_json(ctx, "JSON", reading->json, &object, reading->error);

	if (err)
		return err;
	fault = JS_IsObject(object) ? read_object(reading, ctx, object) : "it is not a JSON object";
	if (!fault)
		return 0;
	weft_buf_puts(reading->error, fault);
	return -EINVAL;
}

struct source_map *source_map_parse(struct weft_ledger *arena, struct weft_str json,
				    struct compiler_guard *guard, struct weft_buf *error)
{
	struct reading reading = { arena, json,
				   weft_ledger_zalloc(arena, sizeof(struct source_map)), error };
	int err = reading.map ? compiler_run(read_map, &reading, guard) : -ENOMEM;

	if (err && err != -EINVAL)
		weft_buf_puts(error, "it is too large");
	return err ? NULL : reading.map;
}

bool source_map_find(const struct source_map *map, struct source_place *place)
{
	struct segment wanted = { .line = place->line - 1, .column = max(place->column, 1U) - 1 };
	size_t low = 0, high = map->segment_count;
	const struct segment *found;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_segments(&map->segments[middle], &wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	/* A place in a line's indentation belongs to the first mapping after it. */
	if (low && map->segments[low - 1].line == wanted.line)
		low--;
	if (low == map->segment_count)
		return false;
	found = &map->segments[low];
	if (found->line != wanted.line || found->source == NO_SOURCE)
		return false;
	*place = (struct source_place){ map->sources[found->source], found->source_line + 1,
					found->source_column + 1 };
	return true;
}

struct weft_str source_map_url(struct weft_str source)
{
	struct weft_str mark = WEFT_STR("//# sourceMappingURL=");
	const char *end = source.data + source.len, *line;

	while (end > source.data && isspace((unsigned char)end[-1]))
		end--;
	line = memrchr(source.data, '\n', end - source.data) ?: source.data;
	line = memmem(line, end - line, mark.data, mark.len);
	return line ? (struct weft_str){ line + mark.len, end - line - mark.len } : WEFT_STR("");
}

bool source_map_unpack(struct weft_str url, struct weft_buf *json)
{
	struct weft_str mark = WEFT_STR(";base64,");
	const char *data = memmem(url.data, url.len, mark.data, mark.len);
	unsigned char *room;
	size_t len;

	if (!data || strncmp(url.data, "data:", 5) != 0)
		return false;
	data += mark.len;
	len = url.data + url.len - data;
	room = (unsigned char *)weft_buf_reserve(json, len);
	/* Padding comes out as NULs, which JSON cannot hold. */
	if (room)
		json->len += strnlen((char *)room,
				     max(EVP_DecodeBlock(room, (const void *)data, (int)len), 0));
	return true;
}
