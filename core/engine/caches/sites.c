/* Side tables: numbering the sites of a function, and giving it a table once it is warm. */

static const uint64_t js_cold_sites[JS_SITE_OVERFLOW + JS_SITE_MAX_WORDS];

static int js_site_words(int op)
{
	return JS_SITE_WORDS(op);
}

static void js_number_sites(uint8_t *code, int length)
{
	int next = 0;

	for (uint8_t *pc = code; pc < code + length;) {
		int words = js_site_words(*pc);

		pc += short_opcode_info(*pc).size;
		if (!words)
			continue;
		if (next + words > JS_SITE_OVERFLOW) {
			put_u16(pc - 2, JS_SITE_OVERFLOW);
		} else {
			put_u16(pc - 2, next);
			next += words;
		}
	}
}

static void js_init_sites(JSFunctionBytecode *b)
{
	b->sites = js_cold_sites;
	b->site_misses = 0;
}

static force_inline bool js_is_cold(const JSFunctionBytecode *b)
{
	return b->sites == js_cold_sites;
}

static force_inline void js_count_misses(JSFunctionBytecode *b, uint32_t count)
{
	b->site_misses += count;
}

static void js_free_sites(JSRuntime *rt, JSFunctionBytecode *b)
{
	if (js_is_cold(b))
		return;
	js_free_switch_tables(rt, b);
	js_free_rt(rt, (void *)b->sites);
}

static no_inline bool js_make_sites(JSRuntime *rt, JSFunctionBytecode *b)
{
	const uint8_t *pc = b->byte_code_buf, *end = pc + b->byte_code_len;
	uint64_t *sites;
	int size = 1;

	while (pc < end) {
		int words = js_site_words(*pc);

		pc += short_opcode_info(*pc).size;
		if (words)
			size = max_int(size, get_u16(pc - 2) + words);
	}
	b->site_misses = 0;
	sites = js_mallocz_rt(rt, size * sizeof(*sites));
	if (sites)
		b->sites = sites;
	return sites;
}

static force_inline const void *js_site(const JSFunctionBytecode *b, const uint8_t *end)
{
	return &b->sites[get_u16(end - 2)];
}

/*
 * A function is warm once its misses have cost about as much as a table would. The count grows with
 * its length, so that code which runs once, such as a module's, does not get there.
 */
static force_inline void *js_site_to_fill(JSRuntime *rt, JSFunctionBytecode *b, const uint8_t *end)
{
	if (js_is_cold(b) &&
	    (++b->site_misses < 32 + (uint32_t)b->byte_code_len / 4 || !js_make_sites(rt, b)))
		return NULL;
	return get_u16(end - 2) == JS_SITE_OVERFLOW ? NULL : (void *)js_site(b, end);
}
