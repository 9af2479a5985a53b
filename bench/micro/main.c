/* Takes the samples, and prints them as JSON for report.mjs. */
#include <stdlib.h>

#include "js/realm.h"
#include "lib/options.h"
#include "micro.h"

#define MAX_ROUNDS 99
#define MAX_SERIES 128
#define MOST_THREADS 2

struct series {
	const struct micro *micro;
	unsigned int threads;
	double ns[MAX_ROUNDS];
};

static struct settings {
	uint64_t rounds, shrink;
} settings;

static struct sample samples[MOST_THREADS];
static unsigned int arrived, finished;

void require(bool condition, const char *what)
{
	if (condition)
		return;
	fprintf(stderr, "microbench: failed: %s\n", what);
	exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
	void *block = calloc(count, size);

	require(block, "allocating memory");
	return block;
}

void sample_begin(struct sample *sample)
{
	__atomic_add_fetch(&arrived, 1, __ATOMIC_ACQ_REL);
	while (__atomic_load_n(&arrived, __ATOMIC_ACQUIRE) < sample->threads)
		;
	sample->began = weft_now();
}

void sample_end(struct sample *sample)
{
	sample->ended = weft_now();
	if (__atomic_add_fetch(&finished, 1, __ATOMIC_ACQ_REL) == sample->threads)
		weft_runtime_stop(sample->runtime);
}

static int enter(struct weft_thread *thread, void *user)
{
	((struct series *)user)->micro->run(&samples[weft_thread_index(thread)]);
	return 0;
}

static double take_sample(struct series *series)
{
	struct weft_runtime_config config = { .threads = series->threads,
					      .enter = enter,
					      .user = series };
	uint64_t count = max(series->micro->count / settings.shrink, (uint64_t)1);
	uint64_t began = WEFT_NEVER, ended = 0;
	struct weft_runtime *runtime;

	require(!weft_runtime_create(&config, &runtime), "creating the runtime");
	arrived = finished = 0;
	for (unsigned int i = 0; i < series->threads; i++)
		samples[i] = (struct sample){
			.count = count, .index = i, .threads = series->threads, .runtime = runtime
		};
	require(!weft_runtime_run(runtime), "starting the threads");
	weft_runtime_destroy(runtime);
	for (unsigned int i = 0; i < series->threads; i++) {
		began = min(began, samples[i].began);
		ended = max(ended, samples[i].ended);
	}
	return (double)(ended - began) / (double)count;
}

static bool is_picked(const struct micro *micro, char **words)
{
	for (char **word = words; *word; word++) {
		if (strstr(micro->name, *word))
			return true;
	}
	return !*words;
}

static size_t pick(struct series *all, char **words)
{
	const struct micro *const tables[] = { queue_micros, timer_micros, mailbox_micros,
					       agent_micros };
	unsigned int most = min(weft_cpu_count(), (unsigned int)MOST_THREADS);
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		for (const struct micro *micro = tables[i]; micro->name; micro++) {
			for (unsigned int n = 1; n <= most && is_picked(micro, words); n++) {
				require(count < MAX_SERIES, "too many cases");
				all[count++] = (struct series){ .micro = micro, .threads = n };
			}
		}
	}
	return count;
}

static void print(const struct series *series)
{
	printf("{\"name\":\"%s\",\"subject\":\"%s\",\"threads\":%u,\"shared\":%s,\"samples\":[",
	       series->micro->name, series->micro->subject, series->threads,
	       series->micro->shared ? "true" : "false");
	for (size_t round = 0; round < settings.rounds; round++)
		printf("%s%.3f", round ? "," : "", series->ns[round]);
	puts("]}");
}

/* clang-format off */
static const struct weft_option options[] = {
	{ .name = "rounds", .value = "N", .type = WEFT_OPTION_NUMBER, .min = 1, .max = MAX_ROUNDS,
	  .offset = offsetof(struct settings, rounds), .initial = "7", .help = "samples of each case" },
	{ .name = "shrink", .value = "N", .type = WEFT_OPTION_NUMBER, .min = 1, .max = MILLION,
	  .offset = offsetof(struct settings, shrink), .initial = "1",
	  .help = "do N times less in each sample, as under callgrind" },
	{},
};
/* clang-format on */

int main(int argc, char **argv)
{
	static const struct weft_command command = {
		.name = "micro",
		.usage = "[OPTION]... [WORD]...",
		.about =
			"Time the cases with a WORD in their name, or all, and print a line of JSON for each.",
		.options = options,
	};
	static struct series all[MAX_SERIES];
	size_t count;

	weft_command_parse(&command, &settings, argc, argv);
	count = pick(all, argv + 1);
	if (!count)
		weft_command_fail(&command, "no case has '%s' in its name", argv[1]);
	js_setup(JS_JIT_ON);
	/* A round takes one sample of everything, so that a drift in speed favours nothing. */
	for (size_t round = 0; round < settings.rounds; round++) {
		fprintf(stderr, "  round %zu of %zu\n", round + 1, (size_t)settings.rounds);
		for (size_t i = 0; i < count; i++)
			all[i].ns[round] = take_sample(&all[i]);
	}
	for (size_t i = 0; i < count; i++)
		print(&all[i]);
	return 0;
}
