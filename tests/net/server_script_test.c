/* Random scripts against a connection; server_script.h says what must hold. */
#include "io/backends.h"
#include "net/server_script.h"

#define SCRIPTS 1000

static void add_moves(struct weft_buf *script, uint64_t *seed)
{
	for (int n = test_random(seed) % 12; n > 0; n--) {
		uint64_t pick = test_random(seed);
		int last = pick % 40 ? MOVE_RELEASE : MOVE_END;

		weft_buf_putc(script, pick % 3 ?
					      MOVE_POLL + test_random(seed) % (last - MOVE_POLL) :
					      MOVE_POLL);
	}
}

/* Mostly well-formed, or few scripts would get past their first request. */
static void add_request(struct weft_buf *script, uint64_t *seed)
{
	static const uint8_t bodies[8][4] = {
		[2] = "abc",
		[3] = "abc",
		[4] = { MOVE_FILLER, MOVE_FILLER, MOVE_FILLER },
		[5] = { MOVE_PHRASE + 8, MOVE_PHRASE + 8, MOVE_PHRASE + 9 },
	};
	int kind = test_random(seed) % ARRAY_SIZE(bodies);

	for (const char *c = phrases[kind]; *c; c++) {
		weft_buf_putc(script, test_random(seed) % 1500 ? *c : (char)test_random(seed));
		if (!(test_random(seed) % 40))
			add_moves(script, seed);
	}
	for (const uint8_t *move = bodies[kind]; *move; move++) {
		add_moves(script, seed);
		weft_buf_putc(script, *move);
	}
	add_moves(script, seed);
}

static void any_script_gets_well_formed_answers_in_order(void **state)
{
	int answers = 0;

	for (uint64_t run = 0; run < SCRIPTS; run++) {
		WEFT_AUTO_BUF struct weft_buf script = {};
		uint64_t seed = run;

		for (int n = 1 + test_random(&seed) % 8; n > 0; n--)
			add_request(&script, &seed);
		answers += play_script(io, (uint8_t *)script.data, script.len);
	}
	assert_true(answers > SCRIPTS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		io_test(any_script_gets_well_formed_answers_in_order),
	};

	return run_on_each_backend(tests);
}
