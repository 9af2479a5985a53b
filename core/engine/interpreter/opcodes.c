/* Looking up opcodes in the lists of opcodes.h. */

#define JS_CASE_PLAIN(name, first, ...) \
	case OP_##name:                 \
		return OP_##first;

static int js_plain_opcode(int op)
{
	switch (op) {
		JS_FUSED_PAIRS(JS_CASE_PLAIN)
		JS_FUSED_TRIPLES(JS_CASE_PLAIN)
		JS_CASE_PLAIN(call_char_code, call_method, )
	}
	return op;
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
