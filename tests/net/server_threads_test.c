/*
 * Two serving threads move connections back and forth and draft each other's answers, while seeded
 * clients on the test's thread pipeline requests and uploads.
 */
#include <pthread.h>
#include <weft/http_server.h>

#include "net/server_peer.h"

#define CLIENTS 6
#define REQUESTS 150

/* cmocka's assertions work only on the test's own thread. */
#define require(condition)       \
	((condition) ? (void)0 : \
		       (fprintf(stderr, "line %d: not %s\n", __LINE__, #condition), abort()))

struct worker;

struct letter {
	struct weft_list link;
	void (*open)(struct worker *worker, struct letter *letter);
};

static struct worker {
	pthread_t thread;
	pthread_mutex_t lock;
	struct weft_list letters;
	struct weft_io *io;
	struct weft_http_server *server;
	struct letter stop;
	bool drained;
	int attached;
} workers[2];

/* A connection's storage. @due is the worker that must get its next request. */
struct traveller {
	struct letter letter;
	struct weft_server_connection *connection;
	struct worker *due;
	int client, served;
};

/* What a client and the servers both derive from a request's number. */
struct plan {
	size_t upload, download;
	bool moves, drafted;
};

/* An exchange's storage. */
struct job {
	struct letter letter;
	struct worker *home;
	struct plan plan;
};

static char filler[300000];
static pthread_barrier_t barrier;
static bool uses_tls;
static int server_fds[CLIENTS];

static struct plan plan_of(int client, int number)
{
	static const size_t sizes[16] = { 1, 10, 100, 3000, 20000, sizeof(filler) };
	uint64_t seed = client * REQUESTS + number, bits = test_random(&seed);

	return (struct plan){ sizes[bits % 16], sizes[(bits >> 4) % 16], bits & 256, bits & 512 };
}

static struct worker *other_than(struct worker *worker)
{
	return &workers[worker == workers];
}

static void post(struct worker *to, struct letter *letter,
		 void (*open)(struct worker *, struct letter *))
{
	letter->open = open;
	pthread_mutex_lock(&to->lock);
	weft_list_add_tail(&letter->link, &to->letters);
	pthread_mutex_unlock(&to->lock);
	weft_io_wake(to->io);
}

static struct letter *take_letter(struct worker *worker)
{
	struct letter *letter = NULL;

	pthread_mutex_lock(&worker->lock);
	if (!weft_list_empty(&worker->letters)) {
		letter = weft_list_first(&worker->letters, struct letter, link);
		weft_list_del(&letter->link);
	}
	pthread_mutex_unlock(&worker->lock);
	return letter;
}

static struct weft_http_response response_of(const struct job *job)
{
	static const struct weft_http_header date = { { "Date", 4 }, { "now", 3 } };

	return (struct weft_http_response){
		200, .content = { &date, 1, { filler, job->plan.download } }
	};
}

static void send_draft(struct worker *worker, struct letter *letter)
{
	require(!weft_exchange_send_draft(weft_exchange_of((void *)letter), NULL));
	weft_exchange_release(weft_exchange_of((void *)letter));
}

static void make_draft(struct worker *worker, struct letter *letter)
{
	struct job *job = container_of(letter, struct job, letter);
	struct weft_http_response response = response_of(job);

	require(!weft_exchange_draft(weft_exchange_of((void *)job), &response));
	post(job->home, letter, send_draft);
}

/* It outlives the exchange, as an answer need not wait for the request's body. */
struct upload {
	struct weft_pipe *pipe;
	size_t got, length;
};

static void check_upload(void *user)
{
	struct upload *upload = user;
	struct weft_str piece = weft_pipe_peek(upload->pipe);

	require(!memcmp(piece.data, filler + upload->got, piece.len));
	upload->got += piece.len;
	weft_pipe_consume(upload->pipe, piece.len);
	if (weft_pipe_status(upload->pipe) == -EAGAIN)
		return;
	require(upload->got == upload->length);
	weft_pipe_close(upload->pipe);
	free(upload);
}

static void check_body(const struct weft_http_content *content, size_t length)
{
	struct upload *upload;

	if (!content->pipe) {
		require(weft_str_equal(content->bytes, (struct weft_str){ filler, length }));
		return;
	}
	upload = malloc(sizeof(*upload));
	*upload = (struct upload){ .pipe = content->pipe, .length = length };
	weft_pipe_on_readable(upload->pipe, check_upload, upload);
}

static void on_request(void *user, struct weft_exchange *exchange)
{
	struct traveller *traveller = exchange->connection;
	struct job *job = (struct job *)exchange->user;
	struct weft_http_response response;
	struct worker *worker = user;

	require(traveller->due == worker && exchange->secure == uses_tls);
	require(strtol(exchange->request.target.data + 1, NULL, 10) == traveller->served);
	*job = (struct job){ .home = worker,
			     .plan = plan_of(traveller->client, traveller->served++) };
	if (job->plan.moves) {
		traveller->due = other_than(worker);
		weft_exchange_hand_over(exchange, traveller->due);
	}
	check_body(&exchange->request.content, job->plan.upload);
	if (job->plan.drafted) {
		post(other_than(worker), &job->letter, make_draft);
		return;
	}
	response = response_of(job);
	require(!weft_exchange_respond(exchange, &response));
	weft_exchange_release(exchange);
}

static void attach(struct worker *worker, struct letter *letter)
{
	require(!weft_http_server_attach(
		worker->server, container_of(letter, struct traveller, letter)->connection));
	worker->attached++;
}

static void on_detached(void *user, struct weft_server_connection *connection, void *destination)
{
	struct traveller *traveller = weft_server_connection_user(connection);

	traveller->connection = connection;
	post(destination, &traveller->letter, attach);
}

static void drain(struct worker *worker, struct letter *letter)
{
	weft_http_server_drain(worker->server);
}

static void on_drained(void *user)
{
	((struct worker *)user)->drained = true;
}

static void *work(void *user)
{
	static const struct weft_http_server_ops ops = { on_request, NULL, on_drained,
							 on_detached };
	struct weft_http_server_options options = {
		.user_size = sizeof(struct job),
		.connection_size = sizeof(struct traveller),
		.tls = uses_tls ? context : NULL,
	};
	struct worker *worker = user;

	require(!weft_io_create(backend, &worker->io));
	worker->server = weft_http_server_create(worker->io, &options, &ops, worker);
	for (int i = (int)(worker - workers); i < CLIENTS; i += 2)
		require(!weft_http_server_adopt_with(
			worker->server, server_fds[i],
			&(struct traveller){ .due = worker, .client = i }));
	pthread_barrier_wait(&barrier);
	while (!worker->drained) {
		weft_io_poll(worker->io, true);
		for (struct letter *letter; (letter = take_letter(worker));)
			letter->open(worker, letter);
	}
	/* Nobody is still about to wake this thread. */
	pthread_barrier_wait(&barrier);
	weft_http_server_destroy(worker->server);
	weft_io_destroy(worker->io);
	return NULL;
}

/* Returns how many of the requests move their connection. */
static int write_script(int client, struct weft_buf *questions, struct weft_buf *answers)
{
	int moves = 0;

	for (int number = 0; number < REQUESTS; number++) {
		struct plan plan = plan_of(client, number);

		weft_buf_printf(questions,
				"POST /%d HTTP/1.1\r\nHost: a\r\nContent-Length: %zu\r\n\r\n",
				number, plan.upload);
		weft_buf_add(questions, filler, plan.upload);
		weft_buf_printf(answers,
				"HTTP/1.1 200 OK\r\nDate: now\r\nContent-Length: %zu\r\n\r\n",
				plan.download);
		weft_buf_add(answers, filler, plan.download);
		moves += plan.moves;
	}
	return moves;
}

/* Sends pieces of all sizes, and now and then stops reading, so that output piles up. */
static void play_clients(struct peer *peers, struct weft_buf *questions)
{
	size_t sent[CLIENTS] = {};
	uint64_t seed = 1;

	for (int finished = 0; finished < CLIENTS; weft_io_poll(io, false)) {
		size_t i = test_random(&seed) % CLIENTS,
		       most = (size_t)1 << test_random(&seed) % 17;
		size_t len = min(questions[i].len - sent[i], most);
		struct weft_transport *transport = &peers[i].transport;

		weft_transport_pause(transport, !(test_random(&seed) % 4));
		if (!len || weft_transport_unsent(transport) > 100 * KIB) {
			sched_yield();
			continue;
		}
		weft_buf_add(weft_transport_output(transport), questions[i].data + sent[i], len);
		sent[i] += len;
		if (sent[i] == questions[i].len) {
			weft_transport_shutdown(transport);
			finished++;
		}
	}
	for (int i = 0; i < CLIENTS; i++)
		weft_transport_pause(&peers[i].transport, false);
}

static void run(bool tls)
{
	struct weft_buf questions[CLIENTS] = {}, answers[CLIENTS] = {};
	struct peer peers[CLIENTS];
	int moves = 0;

	uses_tls = tls;
	for (int i = 0; i < CLIENTS; i++) {
		server_fds[i] = open_peer(&peers[i], tls);
		setsockopt(server_fds[i], SOL_SOCKET, SO_SNDBUF, &(int){ 64 * KIB }, sizeof(int));
		moves += write_script(i, &questions[i], &answers[i]);
	}
	pthread_barrier_init(&barrier, NULL, 3);
	for (int i = 0; i < 2; i++) {
		workers[i] = (struct worker){ .lock = PTHREAD_MUTEX_INITIALIZER };
		weft_list_init(&workers[i].letters);
		assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
	}
	pthread_barrier_wait(&barrier);

	play_clients(peers, questions);
	for (int i = 0; i < CLIENTS; i++) {
		poll_until(peers[i].ended != PEER_OPEN);
		assert_int_equal(peers[i].ended, 0);
		assert_true(weft_str_equal(weft_buf_str(&peers[i].got), weft_buf_str(&answers[i])));
		close_peer(&peers[i]);
		weft_buf_free(&questions[i]);
		weft_buf_free(&answers[i]);
	}

	for (int i = 0; i < 2; i++)
		post(&workers[i], &workers[i].stop, drain);
	pthread_barrier_wait(&barrier);
	for (int i = 0; i < 2; i++)
		pthread_join(workers[i].thread, NULL);
	pthread_barrier_destroy(&barrier);
	assert_int_equal(workers[0].attached + workers[1].attached, moves);
}

static void moving_connections_get_every_answer_in_order(void **state)
{
	run(false);
}

static void moving_tls_connections_get_every_answer_in_order(void **state)
{
	run(true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		io_test(moving_connections_get_every_answer_in_order),
		io_test(moving_tls_connections_get_every_answer_in_order),
	};
	int failed;

	for (size_t i = 0; i < sizeof(filler); i++)
		filler[i] = (char)('a' + i % 23);
	make_certs();
	failed = run_on_each_backend(tests);
	return failed + remove_certs();
}
