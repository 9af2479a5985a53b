#include <errno.h>
#include <weft/group.h>

#include "lib/compiler.h"
#include "test.h"

static struct weft_origin origin(const char *scheme, const char *host, int port)
{
	struct weft_origin made;

	assert_int_equal(weft_origin_init(&made, scheme, host, port), 0);
	return made;
}

static void site_is_the_scheme_and_the_registrable_domain(void **state)
{
	static const char *const cases[][2] = {
		{ "example.com", "https://example.com" },
		{ "A.b.Example.COM", "https://example.com" },
		{ "a.example.com.", "https://example.com." },
		{ "shop.example.co.uk", "https://example.co.uk" },
		{ "co.uk", "https://co.uk" },
		{ "docs.alice.github.io", "https://alice.github.io" },
		{ "github.io", "https://github.io" },
		{ "localhost", "https://localhost" },
		{ "192.0.2.1", "https://192.0.2.1" },
		{ "[2001:db8::1]", "https://[2001:db8::1]" },
	};
	char key[WEFT_KEY_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct weft_origin each = origin("https", cases[i][0], 8443);

		assert_string_equal(weft_site_key(&each, key), cases[i][1]);
	}
}

static void origins_differ_by_port_and_opaque_ones_are_unique(void **state)
{
	struct weft_origin a = origin("https", "example.com", 443),
			   b = origin("https", "example.com", -1);
	struct weft_origin c = origin("https", "example.com", 444), opaque, other;

	weft_origin_init_opaque(&opaque);
	weft_origin_init_opaque(&other);
	assert_true(weft_same_origin(&a, &b));
	assert_false(weft_same_origin(&a, &c));
	assert_true(weft_same_site(&a, &c));
	assert_true(weft_same_origin(&opaque, &opaque));
	assert_false(weft_same_site(&opaque, &other));
	assert_int_equal(weft_origin_init(&a, "https", "", -1), -EINVAL);
}

static void relaxing_stops_at_the_registrable_domain(void **state)
{
	struct weft_origin a = origin("https", "a.shop.co.uk", -1),
			   b = origin("https", "shop.co.uk", 81);
	struct weft_origin address = origin("https", "192.0.2.1", -1), twin = a;

	assert_int_equal(weft_origin_relax(&a, "co.uk", false), -EPERM);
	assert_int_equal(weft_origin_relax(&a, "hop.co.uk", false), -EPERM);
	assert_int_equal(weft_origin_relax(&a, "b.shop.co.uk", false), -EPERM);
	assert_int_equal(weft_origin_relax(&address, "0.2.1", false), -EPERM);
	assert_true(weft_same_origin_domain(&a, &twin));

	assert_int_equal(weft_origin_relax(&a, "shop.co.uk", false), 0);
	assert_false(weft_same_origin_domain(&a, &b));
	assert_false(weft_same_origin_domain(&a, &twin));
	assert_int_equal(weft_origin_relax(&b, "shop.co.uk", false), 0);
	assert_true(weft_same_origin_domain(&a, &b));
	assert_int_equal(weft_origin_relax(&a, "a.shop.co.uk", false), -EPERM);
}

static void relaxing_does_nothing_under_an_origin_key(void **state)
{
	struct weft_origin a = origin("https", "a.example.com", -1);

	assert_int_equal(weft_origin_relax(&a, "example.com", true), 0);
	assert_string_equal(a.domain, "");
}

static struct weft_page pages[16];
static size_t page_count;

static struct weft_page *open_page(const struct weft_page *opener, const char *scheme,
				   const char *host, int port, struct weft_page headers)
{
	struct weft_page *page = &pages[page_count++];

	*page = headers;
	page->origin = origin(scheme, host, port);
	assert_int_equal(weft_page_open(page, opener), 0);
	return page;
}

static int close_pages(void **state)
{
	while (page_count)
		weft_page_close(&pages[--page_count]);
	return 0;
}

static const struct weft_page plain, asking = { .origin_agent_cluster = true },
				     coop = { .coop = WEFT_COOP_SAME_ORIGIN },
				     isolated = { .coop = WEFT_COOP_SAME_ORIGIN, .coep = true };

static void pages_of_one_site_and_group_share_an_agent(void **state)
{
	struct weft_page *a = open_page(NULL, "https", "a.example.com", -1, plain);

	assert_ptr_equal(open_page(a, "https", "b.example.com", 8443, plain)->slot, a->slot);
	assert_ptr_not_equal(open_page(a, "http", "a.example.com", -1, plain)->slot, a->slot);
	assert_ptr_not_equal(open_page(a, "https", "example.org", -1, plain)->slot, a->slot);
	assert_ptr_equal(pages[3].group, a->group);
	assert_int_not_equal(pages[3].slot->cluster.id, a->slot->cluster.id);
	assert_ptr_not_equal(open_page(a, "https", "alice.github.io", -1, plain)->slot,
			     open_page(a, "https", "bob.github.io", -1, plain)->slot);
}

static void noopener_or_coop_starts_a_new_group(void **state)
{
	struct weft_page *a = open_page(NULL, "https", "example.com", -1, plain);
	struct weft_page *guarded = open_page(a, "https", "example.com", -1, coop);
	struct weft_page *lenient =
		open_page(a, "https", "example.com", -1,
			  (struct weft_page){ .coop = WEFT_COOP_SAME_ORIGIN_ALLOW_POPUPS });

	assert_ptr_not_equal(open_page(NULL, "https", "example.com", -1, plain)->group, a->group);
	assert_ptr_not_equal(guarded->group, a->group);
	assert_false(guarded->slot->cluster.isolated);
	assert_ptr_equal(open_page(guarded, "https", "example.com", -1, coop)->group,
			 guarded->group);
	assert_ptr_not_equal(open_page(guarded, "https", "example.com", -1, plain)->group,
			     guarded->group);
	assert_ptr_not_equal(lenient->group, a->group);
	assert_ptr_equal(open_page(lenient, "https", "example.org", -1, plain)->group,
			 lenient->group);
	assert_ptr_equal(open_page(a, "http", "example.com", -1, coop)->group, a->group);
}

static void isolated_group_is_keyed_by_origin(void **state)
{
	struct weft_page *top = open_page(NULL, "https", "a.example.com", -1, isolated);
	struct weft_page *frame = &pages[page_count++];

	*frame = (struct weft_page){ .origin = origin("https", "b.example.com", -1) };
	assert_int_equal(weft_page_open_frame(frame, top), 0);
	assert_true(top->slot->cluster.isolated);
	assert_string_equal(frame->slot->key, "https://b.example.com");
	assert_ptr_equal(frame->group, top->group);
	assert_false(frame->has_cross_site_ancestor);
}

static void origin_keeps_its_first_key_and_only_a_secure_one_may_ask(void **state)
{
	struct weft_page *a = open_page(NULL, "https", "a.example.com", -1, plain);
	struct weft_page *b = open_page(a, "https", "b.example.com", -1, asking);

	assert_ptr_equal(open_page(a, "https", "a.example.com", -1, asking)->slot, a->slot);
	assert_string_equal(b->slot->key, "https://b.example.com");
	assert_ptr_equal(open_page(a, "https", "b.example.com", -1, plain)->slot, b->slot);
	assert_ptr_not_equal(open_page(a, "https", "example.com", -1, asking)->slot, a->slot);
	assert_false(open_page(a, "http", "c.example.com", -1, asking)->slot->origin_keyed);
	assert_true(open_page(a, "http", "localhost", 81, asking)->slot->origin_keyed);
}

static void each_opaque_origin_is_its_own_key(void **state)
{
	struct weft_page *a = open_page(NULL, "https", "example.com", -1, plain);

	for (int i = 1; i <= 2; i++) {
		pages[page_count] = plain;
		weft_origin_init_opaque(&pages[page_count].origin);
		assert_int_equal(weft_page_open_frame(&pages[page_count++], a), 0);
	}
	assert_ptr_not_equal(pages[1].slot, pages[2].slot);
	assert_true(pages[1].has_cross_site_ancestor);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(site_is_the_scheme_and_the_registrable_domain),
		cmocka_unit_test(origins_differ_by_port_and_opaque_ones_are_unique),
		cmocka_unit_test(relaxing_stops_at_the_registrable_domain),
		cmocka_unit_test(relaxing_does_nothing_under_an_origin_key),
		cmocka_unit_test_teardown(pages_of_one_site_and_group_share_an_agent, close_pages),
		cmocka_unit_test_teardown(noopener_or_coop_starts_a_new_group, close_pages),
		cmocka_unit_test_teardown(isolated_group_is_keyed_by_origin, close_pages),
		cmocka_unit_test_teardown(origin_keeps_its_first_key_and_only_a_secure_one_may_ask,
					  close_pages),
		cmocka_unit_test_teardown(each_opaque_origin_is_its_own_key, close_pages),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
