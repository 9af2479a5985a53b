/* Looking up opcodes in the lists of opcodes.h. */

#define JS_PLAIN_OF(name, first, ...) [OP_##name] = OP_##first,

static int js_plain_opcode(int op)
{
	static const uint8_t plain[256] = { [OP_call_char_code] = OP_call_method,
					    JS_FUSED_PAIRS(JS_PLAIN_OF)
						    JS_FUSED_TRIPLES(JS_PLAIN_OF) };

	return op < 256 && plain[op] ? plain[op] : op;
}

#define JS_CASE_PAIR(name, first, second)   \
	case OP_##second << 8 | OP_##first: \
		return OP_##name;

static inline int js_fused_pair(int first, int second)
{
	switch (second << 8 | first) {
		JS_FUSED_PAIRS(JS_CASE_PAIR)
	}
	return OP_invalid;
}

#define JS_CASE_TRIPLE(name, first, second, third)             \
	case OP_##first << 16 | OP_##second << 8 | OP_##third: \
		return OP_##name;

static inline int js_fused_triple(int first, int second, int third)
{
	switch (first << 16 | second << 8 | third) {
		JS_FUSED_TRIPLES(JS_CASE_TRIPLE)
	}
	return OP_invalid;
}

static inline bool js_ends_function(int op)
{
	return op == OP_return || op == OP_return_undef || op == OP_return_async ||
	       op == OP_throw || op == OP_throw_error;
}
