#include <stdio.h>

#include "js/source_map.h"
#include "lib/compiler.h"
#include "test.h"

/* Where @json leads a place to; "-" for nowhere; or why it is not a map. */
static void assert_traced(const char *json, uint32_t line, uint32_t column, const char *expected)
{
	WEFT_AUTO_BUF struct weft_buf out = { 0 };
	struct source_place place = { .line = line, .column = column };
	struct weft_ledger arena;
	struct source_map *map;

	weft_ledger_init(&arena, NULL, SIZE_MAX);
	map = source_map_parse(&arena, weft_str_of(json), NULL, &out);
	if (map && source_map_find(map, &place))
		weft_buf_printf(&out, "%s:%u:%u", place.file, place.line, place.column);
	else if (map)
		weft_buf_puts(&out, "-");
	assert_string_equal(weft_buf_cstr(&out), expected);
	weft_ledger_release(&arena);
}

#define MAP(mappings) "{\"sources\":[\"a.ts\",null],\"mappings\":\"" mappings "\"}"

static void a_place_belongs_to_the_mapping_that_it_is_in(void **state)
{
	/* Columns 2, 18 and 20 of the first line, and column 0 of the third. */
	const char *map = MAP("EAAA,gBCoBEA,E;;ADDA");

	assert_traced(map, 1, 1, "a.ts:1:1");
	assert_traced(map, 1, 18, "a.ts:1:1");
	assert_traced(map, 1, 19, "<unknown>:21:3");
	assert_traced(map, 1, 21, "-");
	assert_traced(map, 2, 1, "-");
	assert_traced(map, 3, 900, "a.ts:20:3");
	assert_traced(map, 4, 1, "-");
	assert_traced(map, 0, 0, "-");
	assert_traced(MAP(""), 1, 1, "-");
}

static void mappings_need_not_be_in_order(void **state)
{
	assert_traced(MAP("UAAA,TACA"), 1, 2, "a.ts:2:1");
	assert_traced(MAP("UAAA,TACA"), 1, 11, "a.ts:1:1");
}

static void a_malformed_map_is_refused_with_the_cause(void **state)
{
	static const char *const malformed[] = {
		MAP("AA"), MAP("AAAAAA"), MAP("AEAA"),	     MAP("D"),
		MAP("g"),  MAP("!"),	  MAP("gggggggggA"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		assert_traced(malformed[i], 1, 1, "its \"mappings\" are malformed");
	assert_traced("7", 1, 1, "it is not a JSON object");
	assert_traced("{\"sources\":[]}", 1, 1, "it has no \"mappings\"");
	assert_traced("{\"sections\":[]}", 1, 1,
		      "it has no \"sources\"; maps made of \"sections\" are not supported");
}

static void only_the_last_line_links_to_a_map(void **state)
{
	assert_true(
		weft_str_equal(source_map_url(WEFT_STR("x;\n//# sourceMappingURL=a.map \r\n\n")),
			       WEFT_STR("a.map")));
	assert_int_equal(source_map_url(WEFT_STR("'//# sourceMappingURL=a.map';\nx;")).len, 0);
	assert_int_equal(source_map_url(WEFT_STR("")).len, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_place_belongs_to_the_mapping_that_it_is_in),
		cmocka_unit_test(mappings_need_not_be_in_order),
		cmocka_unit_test(a_malformed_map_is_refused_with_the_cause),
		cmocka_unit_test(only_the_last_line_links_to_a_map),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
