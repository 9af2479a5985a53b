/* KV on a Valkey or Redis server: the steps of each request, which redis.lua carries out. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "lib/counter.h"
#include "lib/random.h"
#include "store/internal.h"
#include "store/kv.h"
#include "store/redis.h"

/* A larger value is kept in pieces, of which each takes one step. Both are part of the layout. */
#define MAX_WHOLE (64 * KIB)
#define PIECE (256 * KIB)
#define ID_LEN 32
#define LIST_STEP 256
/* What a small step takes of a turn. */
#define STEP_COST (REDIS_TURN / 32)
/* How often a read starts again because the value has been replaced under it. */
#define MAX_RESTARTS 8

/* What the script says of a write. */
enum {
	DONE,
	AGAIN,
	FULL,
	LOST
};

/**
 * struct remote - a request, and how far it has come
 * @finished: how many keys have been read, or entries listed
 * @total:    the bytes of the values that have been read
 * @id:       of the pieces that are being read or written, or empty
 * @length:   of the value that is being read, whose entry begins at @entry_at in the result
 * @moved:    how much of the value has been read or written
 * @from:     once a listing has had a step, the first key that may follow
 */
struct remote {
	struct kv_request request;
	struct redis_call call;
	size_t finished, total, length, entry_at, moved, from_len;
	unsigned int restarts;
	char id[ID_LEN + 1];
	char from[KV_MAX_KEY + 1];
};

static struct remote *remote_of(struct redis_call *call)
{
	return container_of(call, struct remote, call);
}

static struct weft_str text_of(const redisReply *reply)
{
	return (struct weft_str){ reply->str, reply->len };
}

/* Return: false, for no further step. */
static bool fail(struct remote *remote, const char *cause)
{
	store_fail(&remote->request.job, -EHOSTDOWN, "the KV server %s", cause);
	return false;
}

static bool fail_damaged(struct remote *remote)
{
	return fail(remote, "holds an entry that weft did not write");
}

/* Return: false if the request has been cancelled, and needs no step. */
static bool begin_step(struct remote *remote, struct redis_step *step, const char *verb)
{
	struct store_job *job = &remote->request.job;
	char room[256];
	WEFT_AUTO_BUF struct weft_buf tenant = WEFT_BUF_IN(room, NULL);

	/* An upload goes on, as the pieces of one that broke off would lie there outside the quota. */
	if (counter_read(&job->cancelled) && !(remote->call.writes && remote->moved))
		store_fail(job, -ECANCELED, "the operation was cancelled");
	if (job->error)
		return false;
	vault_put_name(&tenant, weft_str_of(vault_name(job->vault)));
	redis_add(step, weft_str_of(verb));
	redis_add(step, weft_buf_str(&tenant));
	step->bytes.failed |= tenant.failed;
	return true;
}

static bool begin_in_namespace(struct remote *remote, struct redis_step *step, const char *verb)
{
	if (!begin_step(remote, step, verb))
		return false;
	redis_add_number(step, remote->request.now);
	redis_add(step, remote->request.space);
	return true;
}

/* Whether @reply is a list of at most @most rows of a number and two strings. */
static bool has_rows(const redisReply *reply, size_t most)
{
	if (reply->type != REDIS_REPLY_ARRAY || reply->elements % 3 || reply->elements / 3 > most)
		return false;
	for (size_t i = 0; i < reply->elements; i++) {
		if (reply->element[i]->type != (i % 3 ? REDIS_REPLY_STRING : REDIS_REPLY_INTEGER))
			return false;
	}
	return true;
}

/* Reading. */

static size_t ask_get(struct redis_call *call, struct redis_step *step)
{
	struct remote *remote = remote_of(call);
	const struct kv_request *request = &remote->request;

	if (*remote->id && begin_step(remote, step, "read")) {
		redis_add(step, weft_str_of(remote->id));
		redis_add_number(step, (int64_t)(remote->moved / PIECE));
		return PIECE;
	}
	if (!begin_in_namespace(remote, step, "get"))
		return 0;
	for (size_t i = remote->finished; i < request->count; i++)
		redis_add(step, request->keys[i]);
	return STEP_COST * (request->count - remote->finished);
}

static bool take_piece(struct remote *remote, const redisReply *reply)
{
	struct weft_buf *result = &remote->request.job.result;
	size_t left = remote->length - remote->moved;

	if (reply->type == REDIS_REPLY_NIL) {
		store_shorten(&remote->request.job, remote->entry_at);
		remote->total -= remote->length;
		*remote->id = '\0';
		return remote->restarts++ < MAX_RESTARTS ||
		       fail(remote, "has lost a part of the value, or that is replaced too often");
	}
	if (reply->type != REDIS_REPLY_STRING || reply->len != min(left, (size_t)PIECE))
		return fail_damaged(remote);
	/* The value and its NUL end the result. */
	memcpy(result->data + result->len - 1 - left, reply->str, reply->len);
	remote->moved += reply->len;
	if (remote->moved < remote->length)
		return true;
	*remote->id = '\0';
	return ++remote->finished < remote->request.count;
}

static bool take_value(struct remote *remote, redisReply *const *row)
{
	struct kv_request *request = &remote->request;
	struct kv_entry entry = { row[0]->integer >= 0, .metadata = text_of(row[1]),
				  .value = text_of(row[2]) };
	size_t length = entry.found ? (size_t)row[0]->integer : 0;
	bool whole = length <= MAX_WHOLE;

	if (entry.value.len != (whole ? length : ID_LEN) || entry.metadata.len > KV_MAX_METADATA)
		return fail_damaged(remote);
	if (kv_count_value(request, &remote->total, length))
		return false;
	/* A result that grew bit by bit would be copied whole, which would hold up the thread. */
	if (request->count > 1 && remote->total > PIECE)
		weft_buf_reserve(&request->job.result,
				 KV_MAX_VALUE + MIB - request->job.result.len);
	remote->entry_at = request->job.result.len;
	if (whole) {
		remote->finished++;
	} else {
		memcpy(remote->id, entry.value.data, ID_LEN);
		remote->length = length;
		remote->moved = 0;
		entry.value = (struct weft_str){ NULL, length };
	}
	return kv_add_entry(request, &entry);
}

static bool answer_get(struct redis_call *call, const redisReply *reply)
{
	struct remote *remote = remote_of(call);

	if (*remote->id)
		return take_piece(remote, reply);
	if (!has_rows(reply, remote->request.count - remote->finished) || !reply->elements)
		return fail_damaged(remote);
	for (size_t i = 0; i < reply->elements && !*remote->id; i += 3) {
		if (!take_value(remote, reply->element + i))
			return false;
	}
	return remote->finished < remote->request.count;
}

static size_t list_step(const struct remote *remote)
{
	/* A short page that has met expired keys goes through the rest of them quickly. */
	return remote->from_len ? LIST_STEP : min(remote->request.count, (size_t)LIST_STEP);
}

static size_t ask_list(struct redis_call *call, struct redis_step *step)
{
	struct remote *remote = remote_of(call);
	const struct kv_request *request = &remote->request;

	if (!begin_in_namespace(remote, step, "list"))
		return 0;
	redis_add(step, remote->from_len ? (struct weft_str){ remote->from, remote->from_len } :
					   request->keys[0]);
	redis_add(step, request->keys[1]);
	redis_add_number(step, (int64_t)list_step(remote));
	return STEP_COST + list_step(remote) * (REDIS_TURN / LIST_STEP);
}

static bool answer_list(struct redis_call *call, const redisReply *reply)
{
	struct remote *remote = remote_of(call);
	size_t asked = list_step(remote);

	if (!has_rows(reply, asked))
		return fail_damaged(remote);
	for (size_t i = 0; i < reply->elements; i += 3) {
		redisReply *const *row = reply->element + i;
		struct kv_entry entry = { true, row[0]->integer, text_of(row[2]),
					  .metadata = text_of(row[1]) };

		if (entry.key.len > KV_MAX_KEY)
			return fail_damaged(remote);
		/* The reply's NUL makes it the least key that is greater. */
		remote->from_len = entry.key.len + 1;
		memcpy(remote->from, entry.key.data, remote->from_len);
		if (entry.expiration >= 0 && (!kv_add_entry(&remote->request, &entry) ||
					      ++remote->finished == remote->request.count))
			return false;
	}
	return reply->elements / 3 == asked;
}

/* Writing. */

static bool is_uploading(const struct remote *remote)
{
	return *remote->id && remote->moved < remote->request.value.len;
}

static size_t ask_put(struct redis_call *call, struct redis_step *step)
{
	struct remote *remote = remote_of(call);
	const struct kv_request *request = &remote->request;
	struct weft_str value = request->value;

	if (!begin_in_namespace(remote, step, is_uploading(remote) ? "upload" : "put"))
		return 0;
	redis_add(step, request->keys[0]);
	redis_add_number(step, (int64_t)counter_read(&request->job.vault->limits.bytes));
	redis_add(step, request->metadata);
	redis_add_number(step, (int64_t)value.len);
	redis_add(step, weft_str_of(remote->id));
	if (is_uploading(remote)) {
		redis_add_number(step, (int64_t)(remote->moved / PIECE));
		redis_add(step, (struct weft_str){ value.data + remote->moved,
						   min(value.len - remote->moved, (size_t)PIECE) });
		return REDIS_TURN;
	}
	redis_add_number(step, request->expiration);
	if (*remote->id)
		redis_add_number(step, (int64_t)(remote->moved / PIECE));
	else
		redis_add(step, value);
	return STEP_COST;
}

static bool answer_write(struct redis_call *call, const redisReply *reply)
{
	struct remote *remote = remote_of(call);
	bool uploading = is_uploading(remote);

	if (reply->type != REDIS_REPLY_INTEGER)
		return fail_damaged(remote);
	if (reply->integer == LOST)
		return fail(remote, "has lost a part of the value while it was being sent");
	/* One sweep frees more than a whole value takes, so that is left over only above the quota. */
	if (reply->integer == FULL || (reply->integer == AGAIN && !uploading)) {
		vault_fail_quota(&remote->request.job);
		return false;
	}
	if (uploading && reply->integer == DONE)
		remote->moved += PIECE;
	return uploading;
}

static size_t ask_delete(struct redis_call *call, struct redis_step *step)
{
	struct remote *remote = remote_of(call);

	if (!begin_in_namespace(remote, step, "delete"))
		return 0;
	redis_add(step, remote->request.keys[0]);
	return STEP_COST;
}

/* The first step of a read of one key settles which value it gives. */
static bool may_pass(struct redis_call *call, struct redis_call *read)
{
	const struct kv_request *earlier = &remote_of(read)->request;

	return read->ops->ask == ask_get && earlier->count == 1 &&
	       !weft_str_equal(earlier->keys[0], remote_of(call)->request.keys[0]);
}

/* The way there and back. */

static void finish(struct redis_call *call, const char *cause)
{
	struct remote *remote = remote_of(call);
	struct store_job *job = &remote->request.job;

	if (cause)
		fail(remote, cause);
	if (job->error)
		store_shorten(job, 0);
	vault_count(job->vault, STORE_KV, call->writes, job->error && job->error != -ECANCELED);
	job->cpu_ns = call->used_ns;
	job->done(job);
}

static void submit(struct store_job *job, const struct redis_call_ops *ops)
{
	struct remote *remote = container_of(job, struct remote, request.job);

	remote->call =
		(struct redis_call){ ops, job->vault, .writes = job->type->mode == STORE_WRITE };
	redis_submit(&remote->call);
}

static void get(struct store_job *job)
{
	static const struct redis_call_ops ops = { ask_get, answer_get, .done = finish };

	submit(job, &ops);
}

static void list(struct store_job *job)
{
	static const struct redis_call_ops ops = { ask_list, answer_list, .done = finish };

	submit(job, &ops);
}

static void put(struct store_job *job)
{
	static const struct redis_call_ops ops = { ask_put, answer_write, finish, may_pass };
	struct remote *remote = container_of(job, struct remote, request.job);
	uint64_t id[2] = { 0 };

	if (remote->request.value.len > MAX_WHOLE) {
		if (weft_random_fill(id, sizeof(id)))
			store_fail(job, -EIO, "cannot get random numbers");
		snprintf(remote->id, sizeof(remote->id), "%016" PRIx64 "%016" PRIx64, id[0], id[1]);
	}
	submit(job, &ops);
}

static void delete (struct store_job *job)
{
	static const struct redis_call_ops ops = { ask_delete, answer_write, finish, may_pass };

	submit(job, &ops);
}

const struct kv_backend kv_on_redis = {
	.verbs = {
		[KV_GET] = { STORE_KV, .mode = STORE_READ, .submit = get },
		[KV_LIST] = { STORE_KV, .mode = STORE_READ, .submit = list },
		[KV_PUT] = { STORE_KV, .mode = STORE_WRITE, .submit = put },
		[KV_DELETE] = { STORE_KV, .mode = STORE_WRITE, .submit = delete },
	},
	.extra = sizeof(struct remote) - sizeof(struct kv_request),
};
