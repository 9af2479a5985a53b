/* The settings of TLS connections: whom they trust, and what they show and offer. */
#include <openssl/err.h>

#include "js/bulk.h"
#include "node/net/tls.h"

/* About what OpenSSL keeps for a context, and for each byte of PEM that it has read. */
#define CONTEXT_SIZE (32 * KIB)
#define PARSED_SIZE_FACTOR 4
/* Reading one certificate cannot be preempted, and signing with a key cannot be cancelled. */
#define MAX_PEM_BLOCK (64 * KIB)
#define MAX_KEY_TEXT (16 * KIB)
#define MAX_KEY_BITS 8192
#define MAX_LIST_TEXT (8 * KIB)

struct secure_context {
	struct js_native ssl_ctx;
};

extern struct js_class node_secure_context_class;

static void free_ssl_ctx(void *ssl_ctx)
{
	SSL_CTX_free(ssl_ctx);
}

static int refuse(JSContext *ctx, const char *option, const char *cause)
{
	char message[256];

	snprintf(message, sizeof(message), "the TLS option '%s' is not usable: %s", option, cause);
	node_net_throw(ctx, "ERR_TLS_INVALID_CONTEXT", message);
	return -1;
}

/* Takes the next PEM block off @text, with what comes before it. It is empty if none is left. */
static struct weft_str next_block(struct weft_str *text)
{
	const char *end = js_bulk_memmem(text->data, text->len, "-----END ", strlen("-----END "));
	struct weft_str block = { text->data, 0 };

	if (!end)
		return block;
	end = js_bulk_memchr(end, '\n', text->data + text->len - end);
	block.len = end ? (size_t)(end + 1 - text->data) : text->len;
	*text = (struct weft_str){ text->data + block.len, text->len - block.len };
	return block;
}

/* Each of these reads one block from @pem: 1 if it took it, 0 if that is of another kind, or -1. */

static int absent_or_bad(void)
{
	return ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE ? 0 : -1;
}

static int add_authority(SSL_CTX *ssl_ctx, BIO *pem)
{
	X509 *cert = PEM_read_bio_X509_AUX(pem, NULL, weft_tls_refuse_passphrase, &(bool){ 0 });
	bool added = cert && X509_STORE_add_cert(SSL_CTX_get_cert_store(ssl_ctx), cert);

	X509_free(cert);
	return added ? 1 : absent_or_bad();
}

static int add_revocations(SSL_CTX *ssl_ctx, BIO *pem)
{
	X509_CRL *crl = PEM_read_bio_X509_CRL(pem, NULL, weft_tls_refuse_passphrase, &(bool){ 0 });
	bool added = crl && X509_STORE_add_crl(SSL_CTX_get_cert_store(ssl_ctx), crl);

	X509_CRL_free(crl);
	X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(ssl_ctx),
				    X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL);
	return added ? 1 : absent_or_bad();
}

static int add_to_chain(SSL_CTX *ssl_ctx, BIO *pem)
{
	X509 *cert = PEM_read_bio_X509_AUX(pem, NULL, weft_tls_refuse_passphrase, &(bool){ 0 });
	bool added = cert &&
		     (SSL_CTX_get0_certificate(ssl_ctx) ? SSL_CTX_add1_chain_cert(ssl_ctx, cert) :
							  SSL_CTX_use_certificate(ssl_ctx, cert));

	X509_free(cert);
	return added ? 1 : absent_or_bad();
}

static int use_key(SSL_CTX *ssl_ctx, BIO *pem)
{
	bool small = BIO_pending(pem) <= (int)MAX_KEY_TEXT, used = false;
	EVP_PKEY *key = NULL;
	char *text;
	long len = BIO_get_mem_data(pem, &text);

	if (!memmem(text, len, "PRIVATE KEY-----", strlen("PRIVATE KEY-----")))
		return 0;
	if (small)
		key = PEM_read_bio_PrivateKey(pem, NULL, weft_tls_refuse_passphrase, &(bool){ 0 });
	if (!small || (key && EVP_PKEY_get_bits(key) > MAX_KEY_BITS))
		ERR_raise(ERR_LIB_RSA, RSA_R_MODULUS_TOO_LARGE);
	else if (key)
		used = SSL_CTX_use_PrivateKey(ssl_ctx, key) && SSL_CTX_check_private_key(ssl_ctx);
	EVP_PKEY_free(key);
	return used ? 1 : -1;
}

/* Return: 1 if @options has the PEM text @name, 0 if it has none, or -1 if it threw. */
static int read_pem(JSContext *ctx, struct secure_context *context, JSValueConst options,
		    const char *name, int (*take)(SSL_CTX *ssl_ctx, BIO *pem))
{
	JS_AUTO JSValue value = js_member(ctx, options, name);
	JS_AUTO_STR struct weft_str whole = { 0 };
	struct weft_str text, block;
	bool found = false;

	if (!JS_IsString(value))
		return JS_IsException(value) ? -1 : 0;
	text = whole = js_to_usv_string(ctx, value);
	if (!whole.data)
		return -1;
	if (weft_ledger_charge(js_ledger(ctx), whole.len * PARSED_SIZE_FACTOR)) {
		JS_ThrowOutOfMemory(ctx);
		return -1;
	}
	context->ssl_ctx.size += whole.len * PARSED_SIZE_FACTOR;
	while ((block = next_block(&text)).len) {
		BIO *pem;
		int result;

		if (block.len > MAX_PEM_BLOCK)
			return refuse(ctx, name, "one of its PEM blocks is over 64 KiB");
		ERR_clear_error();
		pem = BIO_new_mem_buf(block.data, (int)block.len);
		result = pem ? take(context->ssl_ctx.ptr, pem) : -1;
		BIO_free(pem);
		if (result < 0)
			return refuse(ctx, name, weft_tls_take_reason());
		ERR_clear_error();
		found |= result;
		weft_preempt_point();
	}
	return found ? 1 : refuse(ctx, name, "it has no PEM block of that kind");
}

/* The list @name in @options is the value of OpenSSL's configuration command @command. */
static int configure(JSContext *ctx, SSL_CTX *ssl_ctx, JSValueConst options, const char *name,
		     const char *command)
{
	JS_AUTO JSValue value = js_member(ctx, options, name);
	JS_AUTO_STR struct weft_str text = { 0 };
	SSL_CONF_CTX *conf;
	int result = 0;

	if (!JS_IsString(value))
		return JS_IsException(value) ? -1 : 0;
	text = js_to_usv_string(ctx, value);
	if (!text.data)
		return -1;
	if (text.len > MAX_LIST_TEXT)
		return refuse(ctx, name, "it is over 8 KiB");
	ERR_clear_error();
	conf = SSL_CONF_CTX_new();
	if (conf) {
		SSL_CONF_CTX_set_flags(conf, SSL_CONF_FLAG_FILE | SSL_CONF_FLAG_CLIENT);
		SSL_CONF_CTX_set_ssl_ctx(conf, ssl_ctx);
		result = SSL_CONF_cmd(conf, command, text.data);
	}
	SSL_CONF_CTX_free(conf);
	return result > 0 ? 0 : refuse(ctx, name, weft_tls_take_reason());
}

static int fill(JSContext *ctx, struct secure_context *context, JSValueConst options)
{
	static const char *const commands[][2] = {
		{ "minVersion", "MinProtocol" }, { "maxVersion", "MaxProtocol" },
		{ "ciphers", "CipherString" },	 { "ciphersuites", "Ciphersuites" },
		{ "ecdhCurve", "Groups" },	 { "sigalgs", "SignatureAlgorithms" },
	};
	SSL_CTX *ssl_ctx = context->ssl_ctx.ptr, *usual;
	int has_authorities;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (configure(ctx, ssl_ctx, options, commands[i][0], commands[i][1]))
			return -1;
	}
	has_authorities = read_pem(ctx, context, options, "ca", add_authority);
	if (has_authorities < 0 || read_pem(ctx, context, options, "cert", add_to_chain) < 0 ||
	    read_pem(ctx, context, options, "key", use_key) < 0)
		return -1;
	if (has_authorities)
		return read_pem(ctx, context, options, "crl", add_revocations) < 0 ? -1 : 0;

	/* Every tenant shares this store, so nothing may be added to it from here on. */
	usual = node_tls_context(ctx, JS_UNDEFINED);
	if (!usual)
		return -1;
	SSL_CTX_set1_cert_store(ssl_ctx, SSL_CTX_get_cert_store(usual));
	return 0;
}

JSValue node_tls_create_context(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	struct secure_context *context;
	JS_AUTO JSValue object = js_new(ctx, &node_secure_context_class, JS_UNDEFINED, &context);

	if (JS_IsException(object) ||
	    js_native_hold(ctx, &context->ssl_ctx, weft_tls_new_ctx(TLS_client_method()),
			   free_ssl_ctx, CONTEXT_SIZE) ||
	    fill(ctx, context, argv[0]))
		return JS_EXCEPTION;
	return js_take(&object);
}

SSL_CTX *node_tls_context(JSContext *ctx, JSValueConst value)
{
	struct secure_context *context = js_unwrap(value, &node_secure_context_class);
	SSL_CTX *ssl_ctx =
		context ? context->ssl_ctx.ptr : weft_tls_ssl_ctx(weft_tls_client_context());

	if (!ssl_ctx)
		JS_ThrowOutOfMemory(ctx);
	return ssl_ctx;
}

static void context_finalize(JSRuntime *rt, void *data)
{
	js_native_drop(&((struct secure_context *)data)->ssl_ctx);
}

JS_CLASS(node_secure_context_class) = {
	.name = "SecureContext",
	.size = sizeof(struct secure_context),
	.finalize = context_finalize,
};

static void free_certificates(void *certificates)
{
	sk_X509_pop_free(certificates, X509_free);
}

static void free_bio(void *bio)
{
	BIO_free(bio);
}

JSValue node_tls_root_certificates(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	__attribute__((cleanup(js_native_drop))) struct js_native all = { 0 }, pem = { 0 };
	SSL_CTX *usual = node_tls_context(ctx, JS_UNDEFINED);
	JS_AUTO JSValue list = JS_NewArray(ctx);

	if (!usual || JS_IsException(list) ||
	    js_native_hold(ctx, &all, X509_STORE_get1_all_certs(SSL_CTX_get_cert_store(usual)),
			   free_certificates, 0) ||
	    js_native_hold(ctx, &pem, BIO_new(BIO_s_mem()), free_bio, 0))
		return JS_EXCEPTION;
	for (int i = 0; i < sk_X509_num(all.ptr); i++) {
		char *text;
		long len;

		BIO_reset(pem.ptr);
		if (!PEM_write_bio_X509(pem.ptr, sk_X509_value(all.ptr, i)))
			return JS_ThrowOutOfMemory(ctx);
		/* Node's have no newline at their end. */
		len = BIO_get_mem_data(pem.ptr, &text) - 1;
		if (node_push(ctx, list, JS_NewStringLen(ctx, text, len)))
			return JS_EXCEPTION;
	}
	return js_take(&list);
}

JSValue node_tls_cipher_names(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
	SSL_CTX *usual = node_tls_context(ctx, JS_UNDEFINED);
	JS_AUTO JSValue list = JS_NewArray(ctx);

	if (!usual || JS_IsException(list))
		return JS_EXCEPTION;
	for (int i = 0; i < sk_SSL_CIPHER_num(SSL_CTX_get_ciphers(usual)); i++) {
		const SSL_CIPHER *cipher = sk_SSL_CIPHER_value(SSL_CTX_get_ciphers(usual), i);

		if (node_push(ctx, list, JS_NewString(ctx, SSL_CIPHER_get_name(cipher))))
			return JS_EXCEPTION;
	}
	return js_take(&list);
}
