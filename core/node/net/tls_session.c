/*
 * "native:tls": a TLS client that script feeds with bytes; see native.d.ts.
 *
 * It has no socket, so it works over any stream. Records are ciphered in the tenant's own tasks, a
 * piece at a time. The handshake is in tls_handshake.c.
 */
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "js/module.h"
#include "node/net/tls.h"

#define RECORD_SIZE (16 * KIB)

/**
 * struct tls_session
 * @native:   holds a &struct node_tls_client
 * @output:   what is to be sent
 * @finished: the peer has said that it sends no more
 * @fault:    why nothing works any more
 */
struct tls_session {
	struct js_native native;
	struct weft_buf output;
	bool ready, finished;
	const char *fault;
};

extern struct js_class node_tls_session_class;

/* Every method gives undefined once the session is closed. */
static struct tls_session *session_of(JSValueConst self)
{
	struct tls_session *session = js_unwrap(self, &node_tls_session_class);

	return session && session->native.ptr ? session : NULL;
}

static struct node_tls_client *client_of(struct tls_session *session)
{
	return session->native.ptr;
}

static SSL *ssl_of(struct tls_session *session)
{
	return client_of(session)->ssl;
}

static JSValue take_bytes(JSContext *ctx, struct weft_buf *buf)
{
	JSValue bytes = JS_UNDEFINED;

	if (buf->failed)
		return JS_ThrowOutOfMemory(ctx);
	if (buf->len)
		bytes = JS_NewArrayBufferCopy(ctx, (uint8_t *)buf->data, buf->len);
	weft_buf_free(buf);
	return bytes;
}

static void read_records(struct tls_session *session, struct weft_str input, struct weft_buf *plain)
{
	struct weft_tls_wire *wire = &client_of(session)->wire;
	int status = SSL_ERROR_NONE;

	wire->input = input;
	while (status == SSL_ERROR_NONE) {
		char *room = weft_buf_reserve(plain, min(wire->input.len + 1, RECORD_SIZE));
		size_t got;

		if (!room)
			break;
		weft_preempt_point();
		ERR_clear_error();
		if (SSL_read_ex(ssl_of(session), room, plain->capacity - plain->len - 1, &got))
			plain->len += got;
		else
			status = SSL_get_error(ssl_of(session), 0);
	}
	wire->input.len = 0;
	if (status == SSL_ERROR_ZERO_RETURN)
		session->finished = true;
	else if (status != SSL_ERROR_NONE && status != SSL_ERROR_WANT_READ)
		session->fault = weft_tls_take_reason();
}

static JSValue session_decrypt(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf plain = { .ledger = js_ledger(ctx) };
	struct tls_session *session = session_of(self);
	struct weft_str input;

	if (!session || session->fault || session->finished)
		return JS_UNDEFINED;
	if (js_to_bytes(ctx, argv[0], &input))
		return JS_EXCEPTION;
	if (!session->ready)
		session->ready = node_tls_shake_hands(&session->native, &input, &session->fault);
	if (session->ready)
		read_records(session, input, &plain);
	return take_bytes(ctx, &plain);
}

static JSValue session_encrypt(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct tls_session *session = session_of(self);
	struct weft_str plain;
	size_t written = 0;

	if (!session || !session->ready || session->fault)
		return JS_UNDEFINED;
	if (js_to_bytes(ctx, argv[0], &plain))
		return JS_EXCEPTION;
	for (size_t at = 0; at < plain.len && !session->fault; at += written) {
		weft_preempt_point();
		ERR_clear_error();
		if (!SSL_write_ex(ssl_of(session), plain.data + at,
				  min(plain.len - at, RECORD_SIZE), &written))
			session->fault = weft_tls_take_reason();
	}
	return JS_UNDEFINED;
}

static JSValue session_finish(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct tls_session *session = session_of(self);

	if (session && session->ready && !session->fault &&
	    !(SSL_get_shutdown(ssl_of(session)) & SSL_SENT_SHUTDOWN)) {
		SSL_shutdown(ssl_of(session));
		ERR_clear_error();
	}
	return JS_UNDEFINED;
}

static JSValue session_output(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct tls_session *session = session_of(self);

	return session ? take_bytes(ctx, &session->output) : JS_UNDEFINED;
}

#define VERDICT(name) [X509_V_ERR_##name] = #name

static const char *verdict_code(unsigned long verdict)
{
	static const char *const codes[] = {
		VERDICT(UNABLE_TO_GET_ISSUER_CERT),
		VERDICT(UNABLE_TO_GET_CRL),
		VERDICT(UNABLE_TO_DECODE_ISSUER_PUBLIC_KEY),
		VERDICT(CERT_SIGNATURE_FAILURE),
		VERDICT(CRL_SIGNATURE_FAILURE),
		VERDICT(CERT_NOT_YET_VALID),
		VERDICT(CERT_HAS_EXPIRED),
		VERDICT(CRL_NOT_YET_VALID),
		VERDICT(CRL_HAS_EXPIRED),
		VERDICT(DEPTH_ZERO_SELF_SIGNED_CERT),
		VERDICT(SELF_SIGNED_CERT_IN_CHAIN),
		VERDICT(UNABLE_TO_GET_ISSUER_CERT_LOCALLY),
		VERDICT(UNABLE_TO_VERIFY_LEAF_SIGNATURE),
		VERDICT(CERT_CHAIN_TOO_LONG),
		VERDICT(CERT_REVOKED),
		VERDICT(INVALID_CA),
		VERDICT(PATH_LENGTH_EXCEEDED),
		VERDICT(INVALID_PURPOSE),
		VERDICT(CERT_UNTRUSTED),
		VERDICT(CERT_REJECTED),
		VERDICT(HOSTNAME_MISMATCH),
	};

	return (verdict < ARRAY_SIZE(codes) ? codes[verdict] : NULL) ?: "UNSPECIFIED";
}

static JSValue session_verdict(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct tls_session *session = session_of(self);
	long verdict = X509_V_ERR_UNSPECIFIED;

	/* With an anonymous cipher there is no certificate, and so no fault in one. */
	if (session && session->ready && SSL_get0_peer_certificate(ssl_of(session)))
		verdict = SSL_get_verify_result(ssl_of(session));
	if (verdict == X509_V_OK)
		return JS_UNDEFINED;
	return node_net_error(ctx, verdict_code(verdict), X509_verify_cert_error_string(verdict));
}

static JSValue session_bears(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str host = js_to_usv_string(ctx, argv[0]);
	struct tls_session *session = session_of(self);
	X509 *peer = session ? SSL_get0_peer_certificate(ssl_of(session)) : NULL;
	struct in6_addr ip;

	if (!host.data)
		return JS_EXCEPTION;
	/* To OpenSSL, a name that begins with a dot stands for all those under it. */
	if (!peer || !node_is_host_name(host) || host.data[0] == '.')
		return JS_FALSE;
	if (!weft_ip_parse(host, &ip))
		return JS_NewBool(ctx, X509_check_ip_asc(peer, host.data, 0) == 1);
	return JS_NewBool(ctx, X509_check_host(peer, host.data, host.len,
					       X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS, NULL) == 1);
}

static JSValue session_certificate(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	WEFT_AUTO_BUF struct weft_buf der = { .ledger = js_ledger(ctx) };
	struct tls_session *session;
	STACK_OF(X509) * chain;
	X509 *certificate;
	int32_t index, len;
	uint8_t *room;

	if (JS_ToInt32(ctx, &index, argv[0]))
		return JS_EXCEPTION;
	session = session_of(self);
	if (!session)
		return JS_UNDEFINED;
	chain = SSL_get0_verified_chain(ssl_of(session)) ?:
							   SSL_get_peer_cert_chain(ssl_of(session));
	certificate =
		index < 0 ? SSL_get_certificate(ssl_of(session)) : sk_X509_value(chain, index);
	len = certificate ? i2d_X509(certificate, NULL) : 0;
	room = len > 0 ? (uint8_t *)weft_buf_reserve(&der, len) : NULL;
	if (room)
		der.len = i2d_X509(certificate, &room);
	return take_bytes(ctx, &der);
}

static JSValue session_agreed(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct tls_session *session = session_of(self);
	JS_AUTO JSValue agreed = JS_UNDEFINED;
	const unsigned char *protocol;
	const SSL_CIPHER *cipher;
	unsigned int len;

	if (!session || !session->ready)
		return JS_UNDEFINED;
	cipher = SSL_get_current_cipher(ssl_of(session));
	SSL_get0_alpn_selected(ssl_of(session), &protocol, &len);
	agreed = JS_NewObject(ctx);
	if (JS_IsException(agreed) ||
	    node_set(ctx, agreed, "protocol",
		     JS_NewString(ctx, SSL_get_version(ssl_of(session)))) ||
	    node_set(ctx, agreed, "name", JS_NewString(ctx, SSL_CIPHER_get_name(cipher))) ||
	    node_set(ctx, agreed, "standardName",
		     JS_NewString(ctx, SSL_CIPHER_standard_name(cipher))) ||
	    node_set(ctx, agreed, "version", JS_NewString(ctx, SSL_CIPHER_get_version(cipher))) ||
	    node_set(ctx, agreed, "alpn",
		     len ? JS_NewStringLen(ctx, (const char *)protocol, len) : JS_FALSE))
		return JS_EXCEPTION;
	return js_take(&agreed);
}

static JSValue session_finished_message(JSContext *ctx, JSValueConst self, int argc,
					JSValueConst *argv)
{
	struct tls_session *session = session_of(self);
	uint8_t message[EVP_MAX_MD_SIZE];
	size_t len = 0;

	if (session && JS_ToBool(ctx, argv[0]))
		len = SSL_get_peer_finished(ssl_of(session), message, sizeof(message));
	else if (session)
		len = SSL_get_finished(ssl_of(session), message, sizeof(message));
	return len ? JS_NewArrayBufferCopy(ctx, message, min(len, sizeof(message))) : JS_UNDEFINED;
}

static JSValue session_export(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct tls_session *session = session_of(self);
	struct weft_str out, label, context = { 0 };
	bool has_context = !JS_IsUndefined(argv[2]);

	if (!session)
		return JS_UNDEFINED;
	if (js_to_bytes(ctx, argv[0], &out) || js_to_bytes(ctx, argv[1], &label) ||
	    (has_context && js_to_bytes(ctx, argv[2], &context)))
		return JS_EXCEPTION;
	if (out.len > UINT16_MAX || label.len > UINT16_MAX || context.len > UINT16_MAX)
		return JS_ThrowRangeError(ctx, "keying material is limited to 65535 bytes");
	ERR_clear_error();
	if (SSL_export_keying_material(ssl_of(session), (uint8_t *)out.data, out.len, label.data,
				       label.len, (const uint8_t *)context.data, context.len,
				       has_context) != 1)
		return node_net_throw(ctx, "ERR_TLS_INVALID_STATE", weft_tls_take_reason());
	return JS_UNDEFINED;
}

static JSValue session_get_flag(JSContext *ctx, JSValueConst self, int offset)
{
	struct tls_session *session = session_of(self);

	return JS_NewBool(ctx, session && *(bool *)((char *)session + offset));
}

static JSValue session_get_fault(JSContext *ctx, JSValueConst self)
{
	struct tls_session *session = session_of(self);

	return session && session->fault ? JS_NewString(ctx, session->fault) : JS_UNDEFINED;
}

static void session_finalize(JSRuntime *rt, void *data)
{
	struct tls_session *session = data;

	js_native_drop(&session->native);
	weft_buf_free(&session->output);
}

static JSValue session_close(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct tls_session *session = session_of(self);

	if (session)
		session_finalize(JS_GetRuntime(ctx), session);
	return JS_UNDEFINED;
}

static const JSCFunctionListEntry members[] = {
	JS_METHOD("decrypt", 1, session_decrypt),
	JS_METHOD("encrypt", 1, session_encrypt),
	JS_METHOD("finish", 0, session_finish),
	JS_METHOD("output", 0, session_output),
	JS_METHOD("verdict", 0, session_verdict),
	JS_METHOD("bears", 1, session_bears),
	JS_METHOD("certificate", 1, session_certificate),
	JS_METHOD("agreed", 0, session_agreed),
	JS_METHOD("finishedMessage", 1, session_finished_message),
	JS_METHOD("exportKeys", 3, session_export),
	JS_METHOD("close", 0, session_close),
	JS_ATTRIBUTE_MAGIC("ready", session_get_flag, NULL, offsetof(struct tls_session, ready)),
	JS_ATTRIBUTE_MAGIC("finished", session_get_flag, NULL,
			   offsetof(struct tls_session, finished)),
	JS_ATTRIBUTE("fault", session_get_fault, NULL),
};

JS_CLASS(node_tls_session_class) = {
	.name = "TLSSession",
	.size = sizeof(struct tls_session),
	JS_MEMBERS(members),
	.finalize = session_finalize,
};

static bool name_server(SSL *ssl, struct weft_str name, bool expected)
{
	if (strlen(name.data) != name.len)
		return false;
	if (expected)
		return weft_tls_expect_host(ssl, name.data);
	return !name.len || SSL_set_tlsext_host_name(ssl, name.data);
}

/* Programs match on the codes that Node gives, which are of a chain's last fault and not its first. */
static int go_on_verifying(int passed, X509_STORE_CTX *store)
{
	return 1;
}

static JSValue create_session(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	JS_AUTO_STR struct weft_str name = js_to_usv_string(ctx, argv[1]);
	SSL_CTX *ssl_ctx = name.data ? node_tls_context(ctx, argv[0]) : NULL;
	JS_AUTO JSValue object = JS_EXCEPTION;
	struct tls_session *session;
	struct weft_str protocols;
	SSL *ssl;

	if (ssl_ctx)
		object = js_new(ctx, &node_tls_session_class, JS_UNDEFINED, &session);
	if (!ssl_ctx || JS_IsException(object))
		return JS_EXCEPTION;
	session->output.ledger = js_ledger(ctx);
	if (node_tls_client_new(ctx, &session->native, ssl_ctx, &session->output) ||
	    js_to_bytes(ctx, argv[3], &protocols))
		return JS_EXCEPTION;
	ssl = ssl_of(session);
	/* The chain is still checked. Script asks for the verdict before it sends or takes a byte. */
	SSL_set_verify(ssl, SSL_VERIFY_NONE, go_on_verifying);
	SSL_set_connect_state(ssl);
	if (!name_server(ssl, name, JS_ToBool(ctx, argv[2])))
		return JS_ThrowTypeError(ctx, "the name of the TLS server is not valid");
	if (protocols.len > UINT16_MAX ||
	    SSL_set_alpn_protos(ssl, (const uint8_t *)protocols.data, protocols.len))
		return JS_ThrowTypeError(ctx, "the list of ALPN protocols is not valid");
	return js_take(&object);
}

static const JSCFunctionListEntry functions[] = {
	JS_CFUNC_DEF("createSession", 4, create_session),
	JS_CFUNC_DEF("createContext", 1, node_tls_create_context),
	JS_CFUNC_DEF("rootCertificates", 0, node_tls_root_certificates),
	JS_CFUNC_DEF("cipherNames", 0, node_tls_cipher_names),
};

JS_MODULE("native:tls", JS_EXPORTS(functions));
