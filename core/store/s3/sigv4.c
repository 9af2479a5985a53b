/* Signing a request with AWS's Signature Version 4. */
#include "store/s3/sigv4.h"

#include <errno.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <stdio.h>

#include "lib/compiler.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define DATE_LEN 8

void sigv4_escape(struct weft_buf *out, struct weft_str text, bool is_path)
{
	for (size_t i = 0; i < text.len; i++) {
		unsigned char c = text.data[i];

		if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
		    (c && strchr(is_path ? "-._~/" : "-._~", c)))
			weft_buf_putc(out, (char)c);
		else
			weft_buf_printf(out, "%%%02X", c);
	}
}

static void put_hex(struct weft_buf *out, const unsigned char *digest)
{
	for (size_t i = 0; i < SHA256_DIGEST_LENGTH; i++) {
		weft_buf_putc(out, "0123456789abcdef"[digest[i] >> 4]);
		weft_buf_putc(out, "0123456789abcdef"[digest[i] & 0xf]);
	}
}

static void put_line(struct weft_buf *out, struct weft_str text)
{
	weft_buf_add_str(out, text);
	weft_buf_putc(out, '\n');
}

static void put_header_names(struct weft_buf *out, const struct sigv4_request *request)
{
	for (size_t i = 0; i < request->header_count; i++) {
		weft_buf_puts(out, i ? ";" : "");
		weft_buf_add_str(out, request->headers[i].name);
	}
}

static bool hash_request(const struct sigv4_request *request, unsigned char *digest)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };

	put_line(&text, request->method);
	put_line(&text, request->path);
	put_line(&text, request->query);
	for (size_t i = 0; i < request->header_count; i++) {
		weft_buf_add_str(&text, request->headers[i].name);
		weft_buf_putc(&text, ':');
		put_line(&text, request->headers[i].value);
	}
	weft_buf_putc(&text, '\n');
	put_header_names(&text, request);
	weft_buf_printf(&text, "\n%s", request->payload);
	return !text.failed && SHA256((const unsigned char *)text.data, text.len, digest);
}

/* Each step's result is the next one's key, and the last is the signature. */
static bool derive(const struct sigv4_key *key, const char *time, struct weft_str to_sign,
		   unsigned char *signature)
{
	const struct weft_str steps[] = {
		{ time, DATE_LEN },
		weft_str_of(key->region),
		WEFT_STR("s3"),
		WEFT_STR("aws4_request"),
		to_sign,
	};
	char secret[sizeof("AWS4") + SIGV4_MAX_SECRET];
	int len = snprintf(secret, sizeof(secret), "AWS4%s", key->secret);
	bool ok = (size_t)len < sizeof(secret);

	for (size_t i = 0; ok && i < ARRAY_SIZE(steps); i++) {
		ok = HMAC(EVP_sha256(), secret, len, (const unsigned char *)steps[i].data,
			  steps[i].len, signature, NULL);
		len = SHA256_DIGEST_LENGTH;
		memcpy(secret, signature, len);
	}
	OPENSSL_cleanse(secret, sizeof(secret));
	return ok;
}

static void put_scope(struct weft_buf *out, const struct sigv4_key *key, const char *time)
{
	weft_buf_printf(out, "%.*s/%s/s3/aws4_request", DATE_LEN, time, key->region);
}

int sigv4_sign(const struct sigv4_key *key, const struct sigv4_request *request,
	       struct weft_buf *out)
{
	WEFT_AUTO_BUF struct weft_buf to_sign = { 0 };
	unsigned char digest[SHA256_DIGEST_LENGTH];

	if (!hash_request(request, digest))
		return -ENOMEM;
	weft_buf_printf(&to_sign, ALGORITHM "\n%s\n", request->time);
	put_scope(&to_sign, key, request->time);
	weft_buf_putc(&to_sign, '\n');
	put_hex(&to_sign, digest);
	if (to_sign.failed || !derive(key, request->time, weft_buf_str(&to_sign), digest))
		return -ENOMEM;
	weft_buf_printf(out, ALGORITHM " Credential=%s/", key->id);
	put_scope(out, key, request->time);
	weft_buf_puts(out, ",SignedHeaders=");
	put_header_names(out, request);
	weft_buf_puts(out, ",Signature=");
	put_hex(out, digest);
	return out->failed ? -ENOMEM : 0;
}
