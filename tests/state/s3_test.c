/* The pure parts of R2 on S3: signatures, names, the store's URL and its answers. */
#include <errno.h>
#include <weft/clock.h>

#include "lib/compiler.h"
#include "store/s3/address.h"
#include "store/s3/names.h"
#include "store/s3/xml.h"
#include "test.h"

#define EMPTY "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define WELCOME "44ce7dd67c959e0d3524ffac1771dfbba87d2b6b4b4e99e42034a8b803f8b072"
#define TIME "20130524T000000Z"
#define HEADER(name, value)                     \
	{                                       \
		WEFT_STR(name), WEFT_STR(value) \
	}
#define HOST HEADER("host", "examplebucket.s3.amazonaws.com")
#define AMZ(payload) HEADER("x-amz-content-sha256", payload), HEADER("x-amz-date", TIME)

static void assert_signed(const char *method, const char *path, const char *query,
			  const struct weft_http_header *headers, size_t count, const char *payload,
			  const char *ending)
{
	static const struct sigv4_key key = { "AKIAIOSFODNN7EXAMPLE",
					      "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
					      "us-east-1" };
	WEFT_AUTO_BUF struct weft_buf escaped = { 0 }, value = { 0 }, expected = { 0 };

	sigv4_escape(&escaped, weft_str_of(path), true);
	assert_int_equal(sigv4_sign(&key,
				    &(struct sigv4_request){
					    weft_str_of(method), weft_buf_str(&escaped),
					    weft_str_of(query), headers, count, payload, TIME },
				    &value),
			 0);
	weft_buf_printf(
		&expected,
		"AWS4-HMAC-SHA256 Credential=%s/20130524/us-east-1/s3/aws4_request,SignedHeaders=%s",
		key.id, ending);
	assert_string_equal(weft_buf_cstr(&value), weft_buf_cstr(&expected));
}

/* The four examples of a signature in a header, from Amazon's API reference for S3. */
static void signatures_are_those_that_aws_publishes(void **state)
{
	const struct weft_http_header get[] = { HOST, HEADER("range", "bytes=0-9"), AMZ(EMPTY) };
	const struct weft_http_header put[] = {
		HEADER("date", "Fri, 24 May 2013 00:00:00 GMT"), HOST, AMZ(WELCOME),
		HEADER("x-amz-storage-class", "REDUCED_REDUNDANCY")
	};
	const struct weft_http_header plain[] = { HOST, AMZ(EMPTY) };

	assert_signed("GET", "/test.txt", "", get, ARRAY_SIZE(get), EMPTY,
		      "host;range;x-amz-content-sha256;x-amz-date,Signature="
		      "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41");
	assert_signed("PUT", "/test$file.text", "", put, ARRAY_SIZE(put), WELCOME,
		      "date;host;x-amz-content-sha256;x-amz-date;x-amz-storage-class,Signature="
		      "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd");
	assert_signed("GET", "/", "lifecycle=", plain, ARRAY_SIZE(plain), EMPTY,
		      "host;x-amz-content-sha256;x-amz-date,Signature="
		      "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543");
	assert_signed("GET", "/", "max-keys=2&prefix=J", plain, ARRAY_SIZE(plain), EMPTY,
		      "host;x-amz-content-sha256;x-amz-date,Signature="
		      "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
}

static void layout_1_does_not_change(void **state)
{
	WEFT_AUTO_BUF struct weft_buf name = { 0 };

	s3_put_folder(&name, WEFT_STR("shop.test"), WEFT_STR("eu:../x"));
	s3_put_key(&name, WEFT_STR("a/b c_\0%\xc3\xa9.txt"), false);
	assert_string_equal(weft_buf_cstr(&name),
			    "v1/shop.-test/eu=A.-.-._x/ka._b!gc_E!A!l~c3~a9.-txt");
}

static int order(struct weft_str a, struct weft_str b)
{
	int result = memcmp(a.data, b.data, min(a.len, b.len));

	return result ? (result > 0) - (result < 0) : (a.len > b.len) - (a.len < b.len);
}

static void spelling_keeps_order_and_prefixes_and_is_reversed(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 3000; round++) {
		WEFT_AUTO_BUF struct weft_buf a = { 0 }, b = { 0 }, beyond = { 0 }, again = { 0 };
		size_t shared = test_random(&seed) % 220;
		char bytes[2][224];
		struct weft_str first = { bytes[0], shared + test_random(&seed) % 3 };
		struct weft_str second = { bytes[1], shared + test_random(&seed) % 3 };
		bool begins;

		for (size_t i = 0; i < sizeof(bytes[0]); i++) {
			bytes[0][i] = (char)test_random(&seed);
			bytes[1][i] =
				(char)(i < shared ? (uint64_t)bytes[0][i] : test_random(&seed));
		}
		begins = first.len <= second.len && !memcmp(first.data, second.data, first.len);
		s3_put_key(&a, first, false);
		s3_put_key(&b, second, false);
		s3_put_key(&beyond, first, true);
		assert_int_equal(order(weft_buf_str(&a), weft_buf_str(&b)), order(first, second));
		assert_int_equal(a.len <= b.len && !memcmp(a.data, b.data, a.len), begins);
		assert_int_equal(order(weft_buf_str(&beyond), weft_buf_str(&b)),
				 begins ? 1 : order(first, second));
		assert_null(strstr(weft_buf_cstr(&a), ".."));
		assert_true(s3_read_key(weft_buf_str(&a), &again));
		assert_true(weft_str_equal(weft_buf_str(&again), first));
	}
}

static const char *const *variables;

static char *variable(const char *name)
{
	for (const char *const *pair = variables; pair && *pair; pair += 2) {
		if (!strcmp(pair[0], name))
			return (char *)pair[1];
	}
	return NULL;
}

static void assert_address(const char *url, const char *expected)
{
	WEFT_AUTO_BUF struct weft_buf text = { 0 };
	struct s3_address a;
	const char *fault = s3_address_parse(&a, url, variable);

	if (fault)
		weft_buf_printf(&text, "%.*s", (int)strlen(expected), fault);
	else
		weft_buf_printf(&text, "%s %s %u [%s] [%s] %s:%s:%s %s %d",
				a.https ? "https" : "http", a.authority, a.port, a.base, a.root,
				a.id, a.secret, a.token, a.region, (int)(a.timeout / WEFT_MSEC));
	assert_string_equal(weft_buf_cstr(&text), expected);
}

static void a_url_beats_the_variables(void **state)
{
	variables = NULL;
	assert_address("https://store.test/b", "it needs credentials");
	assert_address(" HTTP://k:s/+%40?@[::1]:9000/b/p/q/?region=r&timeout-ms=5\r\n",
		       "http [::1]:9000 9000 [/b] [p/q/] k:s/+@?: r 5");
	variables = (const char *const[]){ "AWS_ACCESS_KEY_ID",
					   "id",
					   "AWS_SECRET_ACCESS_KEY",
					   "secret\n",
					   "AWS_SESSION_TOKEN",
					   "token",
					   "AWS_DEFAULT_REGION",
					   "eu-west-1",
					   NULL };
	assert_address(
		"s3://b/p",
		"https s3.eu-west-1.amazonaws.com 443 [/b] [p/] id:secret:token eu-west-1 10000");
	assert_address("https://k:s@store.test:443/b?addressing=virtual",
		       "https b.store.test 443 [] [] k:s: eu-west-1 10000");
	variables = (const char *const[]){ "AWS_ENDPOINT_URL", "http://store.test:81/", NULL };
	assert_address("s3://k:s@b", "http store.test:81 81 [/b] [] k:s: us-east-1 10000");
	assert_address("ftp://k:s@store.test/b", "expected https://");
	assert_address("https://k:s@store.test", "expected https://");
	assert_address("https://k:s@store.test:65536/b", "expected https://");
	assert_address("https://k:s@store.test/b/../c", "its prefix");
	assert_address("https://k:s@store.test/b?regoin=r", "after '?'");
	assert_address("https://k%0a:s@store.test/b", "its credentials");
}

static void assert_elements(const char *answer, int error, const char *expected)
{
	WEFT_AUTO_BUF struct weft_buf out = { 0 }, text = { 0 };
	struct s3_xml *xml = s3_xml_new(WEFT_STR("v1/t/b/"), &out);
	struct s3_element element;
	int err = 0;

	for (const char *at = answer; !err && *at; at++)
		err = s3_xml_feed(xml, (struct weft_str){ at, 1 }, !at[1]);
	for (size_t at = 0; at < out.len; at += sizeof(element) + element.len) {
		memcpy(&element, out.data + at, sizeof(element));
		weft_buf_printf(&text, "%s=%.*s ", s3_element_names[element.name], (int)element.len,
				out.data + at + sizeof(element));
	}
	s3_xml_free(xml);
	assert_int_equal(err, error);
	assert_string_equal(weft_buf_cstr(&text), expected);
}

static void only_known_elements_and_own_keys_leave_an_answer(void **state)
{
	assert_elements(
		" \n<?xml version=\"1.0\"?><L xmlns=\"x\"><Contents><Key>v1/t/b/ka._b</Key>"
		"<ETag>&quot;1&#34;</ETag></Contents><Contents><Key>v1/u/b/ka</Key></Contents>"
		"<Contents><Key>v1/t/b/ka.b</Key></Contents></L>",
		0, "Key=a/b ETag=\"1\" Contents= Contents= Contents= ");
	assert_elements("<Error><Code>Denied</Code><Message>m</Message><AWSAccessKeyId>id"
			"</AWSAccessKeyId><Code>a=b</Code></Error>",
			0, "Code=Denied ");
	assert_elements("<!DOCTYPE a [<!ENTITY e \"x\">]><Code>&e;</Code>", -EBADMSG, "");
	assert_elements("<L><Size>1</Size>", -EBADMSG, "Size=1 ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(signatures_are_those_that_aws_publishes),
		cmocka_unit_test(layout_1_does_not_change),
		cmocka_unit_test(spelling_keeps_order_and_prefixes_and_is_reversed),
		cmocka_unit_test(a_url_beats_the_variables),
		cmocka_unit_test(only_known_elements_and_own_keys_leave_an_answer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
