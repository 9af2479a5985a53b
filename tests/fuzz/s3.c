/* Any text as the URL of a store, as its answer, and as a pair of keys. */
#include "fuzz.h"
#include "lib/compiler.h"
#include "store/s3/address.h"
#include "store/s3/names.h"
#include "store/s3/xml.h"

static char *variable(const char *name)
{
	return strstr(name, "KEY") ? "given" : NULL;
}

static void read_answer(struct weft_str input)
{
	WEFT_AUTO_BUF struct weft_buf out = { 0 };
	struct s3_xml *xml = s3_xml_new(WEFT_STR("f/"), &out);
	struct s3_element element;
	size_t half = input.len / 2, at = 0;

	if (!s3_xml_feed(xml, (struct weft_str){ input.data, half }, false))
		s3_xml_feed(xml, (struct weft_str){ input.data + half, input.len - half }, true);
	for (; at < out.len; at += sizeof(element) + element.len) {
		memcpy(&element, out.data + at, sizeof(element));
		assert(s3_element_names[element.name]);
	}
	assert(at == out.len);
	s3_xml_free(xml);
}

static int order(struct weft_str a, struct weft_str b)
{
	int result = memcmp(a.data, b.data, min(a.len, b.len));

	return result ? (result > 0) - (result < 0) : (a.len > b.len) - (a.len < b.len);
}

static void spell_keys(struct weft_str a, struct weft_str b)
{
	WEFT_AUTO_BUF struct weft_buf first = { 0 }, second = { 0 }, again = { 0 };

	s3_put_key(&first, a, false);
	s3_put_key(&second, b, false);
	assert(order(a, b) == order(weft_buf_str(&first), weft_buf_str(&second)));
	assert(s3_read_key(weft_buf_str(&first), &again));
	assert(weft_str_equal(weft_buf_str(&again), a));
	s3_read_key(b, &again);
}

static void fuzz(struct weft_str input)
{
	struct s3_address address;
	size_t half = input.len / 2;

	if (!s3_address_parse(&address, input.data, variable))
		assert(address.port && *address.host && !strpbrk(address.authority, "/@ \r\n"));
	read_answer(input);
	spell_keys((struct weft_str){ input.data, half },
		   (struct weft_str){ input.data + half, input.len - half });
}
