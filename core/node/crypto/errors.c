/* Failures of OpenSSL and of jobs, as the errors that Node throws for them. */
#include <openssl/err.h>

#include "node/crypto/crypto.h"

static JSValue throw_with(JSContext *ctx, const char *thrower, const char *const *texts, int count)
{
	JSValue args[4], result = JS_UNDEFINED;

	for (int i = 0; i < count; i++) {
		args[i] = texts[i] ? JS_NewString(ctx, texts[i]) : JS_UNDEFINED;
		if (JS_IsException(args[i]))
			result = JS_EXCEPTION;
	}
	if (!JS_IsException(result))
		result = js_builtin_call(ctx, "node/crypto/errors.js", thrower, count, args);
	for (int i = 0; i < count; i++)
		JS_FreeValue(ctx, args[i]);
	return result;
}

JSValue node_crypto_throw(JSContext *ctx, const char *code, const char *message)
{
	ERR_clear_error();
	return throw_with(ctx, "fail", (const char *[]){ code, message }, 2);
}

/* Node has the short names of these libraries in its codes, and of no provider or decoder. */
static const char *library_prefix(unsigned long error)
{
	static const char *const prefixes[] = {
		[ERR_LIB_BN] = "BN_",	  [ERR_LIB_RSA] = "RSA_",	[ERR_LIB_DH] = "DH_",
		[ERR_LIB_EVP] = "EVP_",	  [ERR_LIB_PEM] = "PEM_",	[ERR_LIB_DSA] = "DSA_",
		[ERR_LIB_X509] = "X509_", [ERR_LIB_ASN1] = "ASN1_",	[ERR_LIB_EC] = "EC_",
		[ERR_LIB_BIO] = "BIO_",	  [ERR_LIB_CRYPTO] = "CRYPTO_",
	};
	size_t library = ERR_GET_LIB(error);

	return library < ARRAY_SIZE(prefixes) ? prefixes[library] : NULL;
}

static JSValue throw_ssl_error(JSContext *ctx, unsigned long error)
{
	char message[256];

	if (!error)
		return node_crypto_throw(ctx, "ERR_CRYPTO_OPERATION_FAILED", "Operation failed");
	ERR_error_string_n(error, message, sizeof(message));
	return throw_with(ctx, "failInOpenSsl",
			  (const char *[]){ message, ERR_lib_error_string(error),
					    ERR_reason_error_string(error), library_prefix(error) },
			  4);
}

JSValue node_crypto_throw_queued(JSContext *ctx)
{
	unsigned long error = ERR_peek_error();

	ERR_clear_error();
	return throw_ssl_error(ctx, error);
}

/* An error with no code is one of the limits. */
static JSValue throw_job_error(JSContext *ctx, const struct web_job *job)
{
	if (job->code || (job->error && !job->ssl_error))
		return node_crypto_throw(ctx, job->code ?: "ERR_OUT_OF_RANGE", job->error);
	return throw_ssl_error(ctx, job->ssl_error);
}

const struct web_job_api node_job_api = { node_hash_named, throw_job_error };
