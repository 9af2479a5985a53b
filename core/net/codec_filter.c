/* A codec between two pipes. */
#include <errno.h>
#include <stdlib.h>
#include <weft/agent.h>
#include <weft/codec.h>

#include "lib/compiler.h"

/* Encoding a step takes up to half a millisecond, and decoding one a tenth of that. */
#define ENCODE_STEPS_PER_POLL 2
#define DECODE_STEPS_PER_POLL 8

#define GZIP_FIRST_BYTE 0x1f

/**
 * struct filter
 * @codec:    made when there is input for it; NULL again after each stream
 * @agent:    optional; it made the filter, for @activity, and pays for its time
 * @streams:  how many have been completed
 * @hungry:   the codec has nothing more to give until @source does
 */
struct filter {
	struct weft_io *io;
	struct weft_pipe *source, *sink;
	struct weft_ledger *ledger;
	struct weft_agent *agent;
	weft_id activity;
	struct weft_resource resource;
	struct weft_defer work;
	struct weft_codec *codec;
	struct weft_buf output;
	enum weft_coding coding;
	enum weft_codec_direction direction;
	size_t streams;
	bool hungry;
};

static void end_filter(struct filter *filter, int error, const char *cause)
{
	if (error)
		weft_pipe_fail(filter->sink, error, cause);
	else
		weft_pipe_finish(filter->sink);
	weft_pipe_close(filter->source);
	weft_defer_cancel(&filter->work);
	weft_ledger_disown(&filter->resource);
	weft_codec_destroy(filter->codec);
	weft_buf_free(&filter->output);
	free(filter);
}

static void ledger_released(struct weft_resource *resource)
{
	struct filter *filter = container_of(resource, struct filter, resource);

	end_filter(filter, -ECANCELED, "the body's owner has gone");
}

/* A zlib header names method 8 in its low bits, which no usual raw block starts with. */
static enum weft_coding coding_of(const struct filter *filter, struct weft_str input)
{
	if (filter->direction == WEFT_DECODE && filter->coding == WEFT_DEFLATE &&
	    (input.data[0] & 0x0f) != 8)
		return WEFT_DEFLATE_RAW;
	return filter->coding;
}

/* Whatever follows a stream is dropped, unless it is another gzip member. */
static bool starts_stream(const struct filter *filter, struct weft_str input)
{
	if (filter->direction == WEFT_ENCODE)
		return !filter->streams;
	if (!input.len || !filter->streams)
		return input.len;
	return filter->coding == WEFT_GZIP && input.data[0] == GZIP_FIRST_BYTE;
}

/* Returns _AGAIN, _HUNGRY, _END when the whole body is through, or an error with its @cause. */
static int step(struct filter *filter, const char **cause)
{
	struct weft_str input = weft_pipe_peek(filter->source);
	int status = weft_pipe_status(filter->source), result;
	size_t available = input.len;

	if (filter->hungry && !available && status == -EAGAIN)
		return WEFT_CODEC_HUNGRY;
	if (filter->hungry && !available && status) {
		*cause = weft_pipe_cause(filter->source);
		return status;
	}
	if (!filter->codec && !starts_stream(filter, input))
		return WEFT_CODEC_END;
	if (!filter->codec) {
		filter->codec = weft_codec_create(filter->ledger, coding_of(filter, input),
						  filter->direction);
		if (!filter->codec)
			return -ENOMEM;
		weft_codec_expect(filter->codec, weft_pipe_length(filter->source));
	}

	filter->output.len = 0;
	result = weft_codec_step(filter->codec, &input, &filter->output,
				 status ? WEFT_CODEC_FLUSH : WEFT_CODEC_FINISH);
	weft_pipe_consume(filter->source, available - input.len);
	if (filter->output.len &&
	    weft_pipe_write(filter->sink, filter->output.data, filter->output.len))
		return -ENOMEM;
	if (result < 0) {
		*cause = weft_codec_cause(filter->codec);
		return result;
	}
	if (result == WEFT_CODEC_END) {
		weft_codec_destroy(filter->codec);
		filter->codec = NULL;
		filter->streams++;
	}
	filter->hungry = result != WEFT_CODEC_AGAIN;
	return WEFT_CODEC_AGAIN;
}

static uint64_t cpu_time(const struct filter *filter)
{
	return filter->agent ? weft_clock_read(CLOCK_THREAD_CPUTIME_ID) : 0;
}

static void charge(struct filter *filter, uint64_t cpu_ns)
{
	struct weft_activity *activity = weft_activity_find(filter->activity);
	struct weft_payer *payer = filter->agent->payer;

	if (payer)
		payer->ops->charge(payer, cpu_ns);
	if (activity)
		weft_activity_charge(activity, cpu_ns, cpu_ns);
}

static void work(struct weft_defer *defer)
{
	struct filter *filter = container_of(defer, struct filter, work);
	int steps =
		filter->direction == WEFT_ENCODE ? ENCODE_STEPS_PER_POLL : DECODE_STEPS_PER_POLL;
	const char *cause = "out of memory";
	uint64_t began = cpu_time(filter);
	int result = WEFT_CODEC_AGAIN;

	if (weft_pipe_cancelled(filter->sink))
		result = WEFT_CODEC_END;
	for (; result == WEFT_CODEC_AGAIN && steps; steps--)
		result = weft_pipe_full(filter->sink) ? WEFT_CODEC_HUNGRY : step(filter, &cause);
	if (filter->agent)
		charge(filter, cpu_time(filter) - began);

	if (result == WEFT_CODEC_AGAIN)
		weft_defer(filter->io, &filter->work);
	else if (result != WEFT_CODEC_HUNGRY)
		end_filter(filter, min(result, 0), cause);
}

static void wake(void *user)
{
	struct filter *filter = user;

	weft_defer(filter->io, &filter->work);
}

struct weft_pipe *weft_codec_filter(struct weft_io *io, struct weft_pipe *source,
				    enum weft_coding coding, enum weft_codec_direction direction,
				    struct weft_ledger *ledger)
{
	struct filter *filter = malloc(sizeof(*filter));
	struct weft_pipe *sink = filter ? weft_pipe_create(io, WEFT_LENGTH_UNKNOWN) : NULL;

	if (!sink) {
		free(filter);
		weft_pipe_close(source);
		return NULL;
	}
	*filter = (struct filter){
		.io = io,
		.source = source,
		.sink = sink,
		.ledger = ledger,
		.output.ledger = ledger,
		.coding = coding,
		.direction = direction,
		.hungry = true,
	};
	if (weft_agent_self && ledger) {
		filter->agent = weft_agent_self;
		filter->activity = weft_activity_current(&filter->agent->root)->id;
	}
	weft_defer_init(&filter->work, work);
	weft_ledger_own(ledger, &filter->resource, ledger_released);
	if (ledger)
		weft_pipe_charge_to(sink, ledger);
	weft_pipe_on_writable(sink, wake, filter);
	weft_pipe_on_readable(source, wake, filter);
	return sink;
}
