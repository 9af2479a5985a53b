/*
 * A TLS client's handshake, on a background thread while its agent waits.
 *
 * OpenSSL cannot be preempted, and the peer or the script chooses how long a step takes: a large
 * Diffie-Hellman group, a long chain or an odd private key would each hold a thread for a second.
 */
#include <openssl/err.h>

#include "js/work.h"
#include "net/fields.h"
#include "node/net/tls.h"

/* About what OpenSSL keeps for a connection, and for each byte of the peer's handshake. */
#define CLIENT_SIZE (48 * KIB)
#define HANDSHAKE_SIZE_FACTOR 4
#define MAX_STEP_INPUT (32 * KIB)

static void free_client(void *data)
{
	struct node_tls_client *client = data;

	SSL_free(client->ssl);
	weft_buf_free(&client->step_input);
	weft_buf_free(&client->step_output);
	free(client);
}

static void collect_output(struct weft_tls_wire *wire, const char *data, size_t len)
{
	weft_buf_add(container_of(wire, struct node_tls_client, wire)->output, data, len);
}

int node_tls_client_new(JSContext *ctx, struct js_native *native, SSL_CTX *ssl_ctx,
			struct weft_buf *output)
{
	struct node_tls_client *client = calloc(1, sizeof(*client));

	if (client) {
		client->wire.send = collect_output;
		client->output = output;
		client->ssl = weft_tls_on_wire(ssl_ctx, &client->wire);
	}
	if (client && !client->ssl) {
		free(client);
		client = NULL;
	}
	return js_native_hold(ctx, native, client, free_client, CLIENT_SIZE);
}

static void run_step(void *data)
{
	struct node_tls_client *client = data;
	int result;

	ERR_clear_error();
	result = SSL_do_handshake(client->ssl);
	if (result != 1 && SSL_get_error(client->ssl, result) != SSL_ERROR_WANT_READ)
		client->fault = weft_tls_take_reason();
}

static const struct js_work_type step_type = { .run = run_step, .free = free_client };

/* A kill may free @piece and the output meanwhile, so the step has its own. Return: bytes taken. */
static size_t take_step(struct js_native *native, struct weft_str piece)
{
	struct node_tls_client *client = native->ptr;
	struct weft_buf *output = client->output;
	size_t taken;

	weft_buf_add_str(&client->step_input, piece);
	client->wire.input = weft_buf_str(&client->step_input);
	client->output = &client->step_output;
	/* Without input there is only the greeting to write, which is quick. */
	if (client->step_input.len)
		js_work_wait(&step_type, native);
	else
		run_step(client);
	taken = client->step_input.len - client->wire.input.len;
	client->wire.input = WEFT_STR("");
	client->output = output;
	weft_buf_add_str(output, weft_buf_str(&client->step_output));

	if (client->step_input.failed || client->step_output.failed ||
	    weft_ledger_charge(native->ledger, taken * HANDSHAKE_SIZE_FACTOR))
		client->fault = "out of memory";
	else
		native->size += taken * HANDSHAKE_SIZE_FACTOR;
	weft_buf_free(&client->step_input);
	weft_buf_free(&client->step_output);
	return taken;
}

bool node_tls_shake_hands(struct js_native *native, struct weft_str *input, const char **fault)
{
	struct node_tls_client *client = native->ptr;
	size_t taken;

	do {
		taken = take_step(
			native, (struct weft_str){ input->data, min(input->len, MAX_STEP_INPUT) });
		weft_advance(input, taken);
	} while (taken && input->len && !client->fault && !SSL_is_init_finished(client->ssl));
	*fault = client->fault;
	return !client->fault && SSL_is_init_finished(client->ssl);
}
