/* Native code's memory: how it is mapped, packed, charged, shared out and freed. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch.h"
#include "engine/native/code.h"
#include "host/lockdown.h"
#include "js/code_region.h"
#include "js/realm.h"
#include "sched/support.h"

#define LINE 64
#define AGENT_LIMIT (16 * MIB)

struct owner {
	struct weft_ledger ledger;
	struct js_code_account account;
	struct js_code_space space;
};

static size_t page_size, chunk_size;
static unsigned int all_chunks;

static void owner_init(struct owner *owner, size_t limit)
{
	*owner = (struct owner){ 0 };
	weft_ledger_init(&owner->ledger, NULL, limit);
	js_code_space_init(&owner->space, &owner->ledger, &owner->account);
}

/* As the engine does it, with more room at first than the code turns out to need. */
static char *add(struct owner *owner, size_t size, int byte)
{
	char *bytes = memset(malloc(size), byte, size);
	char *code = js_code_reserve(&owner->space, size + size / 4);

	if (code && js_code_install(&owner->space, code, bytes, size)) {
		js_code_free(&owner->space, code);
		code = NULL;
	}
	free(bytes);
	return code;
}

static bool is_all(const char *code, size_t size, int byte)
{
	return code[0] == (char)byte && !memcmp(code, code + 1, size - 1);
}

static size_t pages_in_memory(char *start, size_t size)
{
	unsigned char pages[1024];
	size_t count = 0;

	assert_int_equal(mincore(start, size, pages), 0);
	for (size_t i = 0; i < size / page_size; i++)
		count += pages[i] & 1;
	return count;
}

static int all_is_given_back(void **state)
{
	return js_region_free_chunks() == all_chunks ? 0 : -1;
}

static void the_two_views_are_the_only_way_to_the_file(void **state)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512], rights[5], link[64];
	int running = 0, writable = 0;
	uintptr_t start, end, text = (uintptr_t)JS_NewRuntime;

	while (fgets(line, sizeof(line), maps)) {
		assert_int_equal(sscanf(line, "%lx-%lx %4s", &start, &end, rights), 3);
		assert_false(rights[1] == 'w' && rights[2] == 'x');
		if (!strstr(line, "memfd:weft-code"))
			continue;
		assert_int_equal(end - start, JS_REGION_SIZE);
		running += !strcmp(rights, "r-xs");
		writable += !strcmp(rights, "rw-s");
		/* A sanitizer keeps much of the address space to itself. */
		if (rights[2] == 'x' && !WEFT_SANITIZE)
			assert_true(max(end, text) - min(start, text) < INT32_MAX);
	}
	fclose(maps);
	assert_int_equal(running, 1);
	assert_int_equal(writable, 1);
	for (int fd = 0; fd < 32; fd++) {
		snprintf(line, sizeof(line), "/proc/self/fd/%d", fd);
		memset(link, 0, sizeof(link));
		assert_true(readlink(line, link, sizeof(link) - 1) < 0 ||
			    !strstr(link, "weft-code"));
	}
}

static void a_child_process_has_no_view(void **state)
{
	struct owner owner;
	unsigned char page;
	char *code;
	int status;

	owner_init(&owner, SIZE_MAX);
	code = add(&owner, LINE, 1);
	if (!fork())
		_exit(mincore(code, page_size, &page) ? errno : 0);
	wait(&status);
	assert_int_equal(WEXITSTATUS(status), ENOMEM);
	weft_ledger_release(&owner.ledger);
}

static void pieces_are_packed_and_charged_by_the_page(void **state)
{
	struct owner owner;
	size_t bookkeeping;
	char *first;

	owner_init(&owner, SIZE_MAX);
	assert_int_equal(owner.ledger.used, 0);
	first = add(&owner, 2 * LINE, 1);
	bookkeeping = owner.ledger.used - page_size;
	assert_in_range(bookkeeping, 1, 512);
	assert_ptr_equal(add(&owner, 1, 2), first + 2 * LINE);
	assert_ptr_equal(add(&owner, LINE + 1, 3), first + 3 * LINE);
	assert_int_equal(owner.account.charged, page_size);
	assert_int_equal(pages_in_memory(first, chunk_size), 1);
	if (page_size < chunk_size) {
		assert_ptr_equal(add(&owner, page_size, 4), first + 5 * LINE);
		assert_int_equal(owner.ledger.used, bookkeeping + 2 * page_size);
		assert_int_equal(pages_in_memory(first, chunk_size), 2);
	}
	assert_true(is_all(first, 2 * LINE, 1));
	weft_ledger_release(&owner.ledger);
}

static void a_freed_piece_traps_until_its_room_is_used_again(void **state)
{
	struct owner owner;
	char *first, *second, *third;

	owner_init(&owner, SIZE_MAX);
	first = add(&owner, LINE, 1);
	second = add(&owner, 8 * LINE, 2);
	third = add(&owner, LINE, 3);
	js_code_free(&owner.space, second);
	assert_true(is_all(second, 8 * LINE, ARCH_TRAP_BYTE));
	assert_true(is_all(first, LINE, 1) && is_all(third, LINE, 3));
	assert_ptr_equal(add(&owner, 4 * LINE, 4), second);
	js_code_free(&owner.space, first);
	js_code_free(&owner.space, second);
	js_code_free(&owner.space, third);
	assert_int_equal(owner.ledger.used, 0);
	assert_int_equal(pages_in_memory(first, chunk_size), 0);
}

static void a_release_frees_the_pages_and_leaves_the_next_owner_nothing(void **state)
{
	struct owner owner, next;
	char *code;

	owner_init(&owner, SIZE_MAX);
	code = add(&owner, MIB, 1);
	assert_int_equal(pages_in_memory(code, 2 * MIB), MIB / page_size);
	/* A kill may come between the two steps. */
	assert_non_null(js_code_reserve(&owner.space, MIB));
	weft_ledger_release(&owner.ledger);
	assert_int_equal(pages_in_memory(code, 2 * MIB), 0);
	assert_int_equal(owner.account.chunks + owner.account.charged, 0);

	owner_init(&next, SIZE_MAX);
	assert_ptr_equal(add(&next, LINE, 2), code);
	assert_true(is_all(code + LINE, page_size - LINE, 0));
	weft_ledger_release(&next.ledger);
}

static void fail_if_told(struct weft_ledger *ledger)
{
	fail();
}

static void code_past_the_memory_limit_is_refused_without_a_kill(void **state)
{
	struct owner owner, sandbox;

	owner_init(&owner, 3 * page_size);
	owner.ledger.exceeded = fail_if_told;
	weft_ledger_init(&sandbox.ledger, &owner.ledger, SIZE_MAX);
	js_code_space_init(&sandbox.space, &sandbox.ledger, &owner.account);
	assert_null(add(&sandbox, 3 * page_size, 1));
	assert_int_equal(owner.ledger.used, 0);
	assert_non_null(add(&sandbox, 2 * page_size, 1));
	assert_null(add(&owner, LINE, 1));
	weft_ledger_release(&sandbox.ledger);
	assert_non_null(add(&owner, LINE, 1));
	weft_ledger_release(&owner.ledger);
}

static void a_piece_has_at_most_the_longest_run_of_chunks(void **state)
{
	struct owner owner;

	owner_init(&owner, SIZE_MAX);
	assert_null(js_code_reserve(&owner.space, JS_REGION_MAX_RUN * chunk_size + 1));
	assert_null(js_code_reserve(&owner.space, SIZE_MAX));
	assert_non_null(js_code_reserve(&owner.space, JS_REGION_MAX_RUN * chunk_size));
	weft_ledger_release(&owner.ledger);
}

static void take_all_it_can(struct owner *owner)
{
	owner_init(owner, SIZE_MAX);
	while (js_code_reserve(&owner->space, 8 * chunk_size))
		;
	while (js_code_reserve(&owner->space, chunk_size))
		;
}

static void an_instance_on_each_of_64_threads_leaves_a_third(void **state)
{
	static struct owner greedy[64];

	for (size_t i = 0; i < ARRAY_SIZE(greedy); i++)
		take_all_it_can(&greedy[i]);
	assert_in_range(greedy[0].account.chunks * chunk_size, AGENT_LIMIT - MIB, AGENT_LIMIT);
	assert_true(js_region_free_chunks() > all_chunks / 3);
	for (size_t i = 0; i < ARRAY_SIZE(greedy); i++)
		weft_ledger_release(&greedy[i].ledger);
}

static void a_full_region_refuses_until_there_is_room(void **state)
{
	static struct owner crowd[1024];
	struct owner late;
	size_t count = 0;

	do
		take_all_it_can(&crowd[count]);
	while (crowd[count++].account.chunks);
	owner_init(&late, SIZE_MAX);
	assert_null(add(&late, LINE, 1));
	assert_int_equal(late.ledger.used, 0);
	weft_ledger_release(&crowd[0].ledger);
	assert_non_null(add(&late, LINE, 1));
	weft_ledger_release(&late.ledger);
	while (--count)
		weft_ledger_release(&crowd[count].ledger);
}

/* Return: how many pieces were refused or damaged, plus 1 if the space outgrew its contents. */
static void *churn(void *seed)
{
	struct {
		char *code;
		size_t size;
	} pieces[64] = { 0 };
	uint64_t random = (uintptr_t)seed;
	size_t live = 0, most_live = 0, most_held = 0;
	uintptr_t faults = 0;
	struct owner owner;

	owner_init(&owner, SIZE_MAX);
	for (int round = 0; round < 3000; round++) {
		size_t i = test_random(&random) % ARRAY_SIZE(pieces);
		int byte = (uintptr_t)seed * ARRAY_SIZE(pieces) + i;

		if (pieces[i].code) {
			faults += !is_all(pieces[i].code, pieces[i].size, byte);
			js_code_free(&owner.space, pieces[i].code);
		}
		live -= pieces[i].size;
		pieces[i].size = 1 + test_random(&random) % (LINE << test_random(&random) % 12);
		live += pieces[i].size;
		pieces[i].code = add(&owner, pieces[i].size, byte);
		faults += !pieces[i].code;
		most_live = max(most_live, live);
		most_held = max(most_held, owner.account.charged);
	}
	weft_ledger_release(&owner.ledger);
	return (void *)(faults + (most_held > 2 * most_live));
}

static void threads_that_compile_and_drop_for_ever_neither_grow_nor_collide(void **state)
{
	pthread_t threads[3];
	void *faults;

	for (uintptr_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, churn, (void *)i), 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		pthread_join(threads[i], &faults);
		assert_int_equal((uintptr_t)faults, 0);
	}
}

/* The rest go through the engine, in an agent. */

static struct js_agent agent;
static void (*with_runtime)(JSRuntime *rt);

static void boot(struct weft_task *task)
{
	with_runtime(JS_GetRuntime(js_agent_boot(&agent, &(struct js_realm_config){ 0 })));
	weft_agent_close(&agent.agent);
}

static void start_agent(void)
{
	static struct weft_task task;

	memset(&agent, 0, sizeof(agent));
	weft_agent_init(&agent.agent,
			&(struct weft_agent_config){ .creator = agents, .ledgered = true });
	weft_task_init(&task, WEFT_SOURCE_HOST, boot);
	weft_task_post(&agent.agent, &task);
}

static void *finish(JSRuntime *rt, struct sljit_compiler *compiler)
{
	void *code = js_native_finish(rt, compiler, "test");

	sljit_free_compiler(compiler);
	return code;
}

static sljit_sw twice(sljit_sw number)
{
	return 2 * number;
}

static void run_sums(JSRuntime *rt)
{
	for (sljit_sw addend = 1; addend <= 3; addend++) {
		struct sljit_compiler *compiler = js_native_begin(rt);
		sljit_sw (*sum)(sljit_sw number);
		char word[32];

		sljit_emit_enter(compiler, 0, SLJIT_ARGS1(W, W), 1, 1, 0);
		sljit_emit_op2(compiler, SLJIT_ADD, SLJIT_R0, 0, SLJIT_S0, 0, SLJIT_IMM, addend);
		sljit_emit_icall(compiler, SLJIT_CALL, SLJIT_ARGS1(W, W), SLJIT_IMM,
				 SLJIT_FUNC_ADDR(twice));
		sljit_emit_return(compiler, SLJIT_MOV, SLJIT_R0, 0);
		sum = finish(rt, compiler);
		snprintf(word, sizeof(word), "%ld", sum(10));
		note(word);
		js_native_free(rt, sum);
	}
}

static void new_code_runs_where_old_code_ran(void **state)
{
	with_runtime = run_sums;
	run_program(start_agent);
	assert_trace("start 22 24 26");
}

static void kill_spinner(void)
{
	weft_agent_kill(&agent.agent, WEFT_END_KILLED);
}

static void spin(JSRuntime *rt)
{
	struct sljit_compiler *compiler = js_native_begin(rt);
	struct sljit_label *top;
	void (*for_ever)(void);

	sljit_emit_enter(compiler, 0, SLJIT_ARGS0V(), 1, 0, 0);
	top = sljit_emit_label(compiler);
	sljit_set_label(sljit_emit_jump(compiler, SLJIT_JUMP), top);
	for_ever = finish(rt, compiler);
	note("spinning");
	start_neighbour("neighbour", kill_spinner);
	for_ever();
}

static void code_that_never_polls_is_set_aside_and_killed(void **state)
{
	/* A sanitizer cannot follow a switch of stacks inside a signal handler. */
	if (WEFT_SANITIZE)
		skip();
	with_runtime = spin;
	run_program(start_agent);
	assert_trace("start spinning neighbour");
}

/* This is the last test, as a lockdown cannot be undone. */
static void the_lockdown_allows_new_code_but_no_new_way_to_it(void **state)
{
	struct owner owner;
	char *code;

	if (WEFT_SANITIZE || lockdown_system_calls())
		skip();
	owner_init(&owner, SIZE_MAX);
	code = add(&owner, LINE, 1);
	assert_true(is_all(code, LINE, 1));
	assert_int_equal(mprotect(code, page_size, PROT_READ | PROT_WRITE | PROT_EXEC), -1);
	assert_int_equal(errno, ENOSYS);
	assert_int_equal(memfd_create("more", 0), -1);
	assert_int_equal(errno, ENOSYS);
	weft_ledger_release(&owner.ledger);
	assert_true(is_all(code, LINE, 0));
}

#define TEST(name) cmocka_unit_test_teardown(name, all_is_given_back)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_two_views_are_the_only_way_to_the_file),
		TEST(a_child_process_has_no_view),
		TEST(pieces_are_packed_and_charged_by_the_page),
		TEST(a_freed_piece_traps_until_its_room_is_used_again),
		TEST(a_release_frees_the_pages_and_leaves_the_next_owner_nothing),
		TEST(code_past_the_memory_limit_is_refused_without_a_kill),
		TEST(a_piece_has_at_most_the_longest_run_of_chunks),
		TEST(an_instance_on_each_of_64_threads_leaves_a_third),
		TEST(a_full_region_refuses_until_there_is_room),
		TEST(threads_that_compile_and_drop_for_ever_neither_grow_nor_collide),
		TEST(new_code_runs_where_old_code_ran),
		TEST(code_that_never_polls_is_set_aside_and_killed),
		TEST(the_lockdown_allows_new_code_but_no_new_way_to_it),
	};

	js_setup(JS_JIT_ON);
	page_size = getpagesize();
	chunk_size = js_region_chunk_size();
	all_chunks = js_region_free_chunks();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
