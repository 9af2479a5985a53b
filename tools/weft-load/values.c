/* The values that options take, but for counts and times. */
#include <ada_c.h>

#include "engine.h"
#include "scan.h"

#define MAX_BODY (64 * MIB)
#define MAX_HEADERS 100
#define MAX_HOSTS 1000000
#define MAX_HOST_LENGTH 253
#define DEFAULT_ZIPF_THETA 1.1

static bool take_whole(const char **text, uint64_t most, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return false;
	*number = strtoull(*text, &end, 10);
	*text = skip_spaces(end);
	return *number <= most;
}

/* "3" or "3-7". */
static bool take_range(const char **text, uint64_t most, uint64_t *first, uint64_t *last)
{
	if (!take_whole(text, most, first))
		return false;
	*last = *first;
	return !take_word(text, "-") || (take_whole(text, most, last) && *last >= *first);
}

static bool take_percent(const char **text, double *percent)
{
	if (!take_number(text, percent))
		return false;
	take_word(text, "%");
	return *percent > 0 && *percent <= 100;
}

int parse_percent(void *field, const char *text, struct weft_buf *why)
{
	return take_percent(&text, field) && !*text ? 0 :
						      expected(why, "a number above 0, up to 100");
}

int parse_percentiles(void *field, const char *text, struct weft_buf *why)
{
	struct percentiles *list = field;
	double percent;

	for (list->count = 0; list->count < MAX_PERCENTILES && take_percent(&text, &percent);) {
		size_t at = 0;

		while (at < list->count && list->values[at] < percent)
			at++;
		if (at == list->count || list->values[at] != percent) {
			memmove(&list->values[at + 1], &list->values[at],
				(list->count++ - at) * sizeof(percent));
			list->values[at] = percent;
		}
		if (!*text)
			return 0;
		if (!take_word(&text, ":"))
			break;
	}
	return expected(why, "up to 20 numbers above 0 and up to 100, as in 50:99:99.9");
}

int parse_cpus(void *field, const char *text, struct weft_buf *why)
{
	cpu_set_t *cpus = field, usable;
	uint64_t first, last;

	CPU_ZERO(cpus);
	sched_getaffinity(0, sizeof(usable), &usable);
	while (take_range(&text, CPU_SETSIZE - 1, &first, &last)) {
		for (; first <= last; first++) {
			if (!CPU_ISSET(first, &usable)) {
				weft_buf_printf(why, "this process may not use CPU %d", (int)first);
				return -EINVAL;
			}
			CPU_SET(first, cpus);
		}
		if (!*text)
			return 0;
		if (!take_word(&text, ","))
			break;
	}
	return expected(why, "CPU numbers, as in 0,2-5");
}

int parse_statuses(void *field, const char *text, struct weft_buf *why)
{
	bool *statuses = memset(field, 0, (MAX_STATUS + 1) * sizeof(bool));
	uint64_t first, last;

	while (take_range(&text, MAX_STATUS, &first, &last)) {
		if (first < 10 && first == last && take_word(&text, "xx")) {
			first *= 100;
			last = first + 99;
		}
		if (first < 100)
			break;
		while (first <= last)
			statuses[first++] = true;
		if (!*text)
			return 0;
		if (!take_word(&text, ",") && !take_word(&text, ":"))
			break;
	}
	return expected(why, "statuses, as in 200,204 or 200-399 or 2xx");
}

int parse_distribution(void *field, const char *text, struct weft_buf *why)
{
	struct distribution *distribution = field;
	bool valid = true;

	distribution->theta = DEFAULT_ZIPF_THETA;
	if (take_word(&text, "random")) {
		distribution->kind = PICK_RANDOM;
	} else if (take_word(&text, "sequential")) {
		distribution->kind = PICK_SEQUENTIAL;
	} else {
		distribution->kind = PICK_ZIPF;
		valid = take_word(&text, "zipf") &&
			(!take_word(&text, ":") || take_number(&text, &distribution->theta));
	}
	return valid && !*text ? 0 : expected(why, "random, sequential or zipf:THETA");
}

int parse_engine(void *field, const char *text, struct weft_buf *why)
{
	static const struct engine *const engines[] = { &http_engine,	   &js_engine,
							&microtask_engine, &scope_engine,
							&timer_engine,	   &mailbox_engine };

	for (size_t i = 0; i < ARRAY_SIZE(engines); i++) {
		if (!strcasecmp(text, engines[i]->name)) {
			*(const struct engine **)field = engines[i];
			return 0;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(engines); i++)
		weft_buf_printf(why, "%s%s", i ? ", " : "expected one of ", engines[i]->name);
	return -EINVAL;
}

/* To fio, every request would be a read. */
int parse_continue(void *field, const char *text, struct weft_buf *why)
{
	bool *continues = field;

	*continues = is_among(weft_str_of(text), "all 1 io read");
	return *continues || is_among(weft_str_of(text), "none 0") ? 0 :
								     expected(why, "none or all");
}

static const char *keep_part(ada_string part)
{
	return keep_printf("%.*s", (int)part.length, part.length ? part.data : "");
}

static int read_url(struct url *url, ada_url parsed, struct weft_buf *why)
{
	const char *protocol = keep_part(ada_get_protocol(parsed));
	const char *port = keep_part(ada_get_port(parsed));

	url->https = !strcmp(protocol, "https:");
	if (!ada_is_valid(parsed))
		return expected(why, "a valid URL, as in http://127.0.0.1:8080/path");
	if (!url->https && strcmp(protocol, "http:") != 0)
		return expected(why, "a URL that starts with http:// or https://");
	if (ada_has_credentials(parsed))
		return expected(why, "no user or password; use header=Authorization: ...");
	url->host = keep_part(ada_get_hostname(parsed));
	url->authority = keep_part(ada_get_host(parsed));
	url->target = keep_printf("%s%s", keep_part(ada_get_pathname(parsed)),
				  keep_part(ada_get_search(parsed)));
	url->port = *port ? strtoul(port, NULL, 10) : url->https ? 443 : 80;
	return 0;
}

int parse_url(void *field, const char *text, struct weft_buf *why)
{
	ada_url parsed = ada_parse(text, strlen(text));
	int err = read_url(field, parsed, why);

	ada_free(parsed);
	return err;
}

/* Of the name of a method or a header, as RFC 9110 has them. */
static size_t token_length(const char *text)
{
	size_t len = 0;

	while (isalnum((unsigned char)text[len]) ||
	       (text[len] && strchr("!#$%&'*+-.^_`|~", text[len])))
		len++;
	return len;
}

int parse_method(void *field, const char *text, struct weft_buf *why)
{
	char *method = keep_printf("%s", text);

	if (!*text || text[token_length(text)])
		return expected(why, "one word, as in PUT");
	for (char *c = method; *c; c++)
		*c = (char)toupper(*c);
	*(const char **)field = method;
	return 0;
}

int parse_header(void *field, const char *text, struct weft_buf *why)
{
	const struct setting **headers = field;
	size_t len = token_length(text), count = 0;
	const char *value = skip_spaces(text + len);

	if (!len || !take_word(&value, ":") || strpbrk(text, "\r\n"))
		return expected(why, "NAME: VALUE");
	for (const struct setting *header = *headers; header; header = header->earlier)
		count++;
	if (count == MAX_HEADERS)
		return expected(why, "at most 100 headers");
	setting_push(headers, keep_printf("%.*s", (int)len, text), value);
	return 0;
}

int parse_hosts(void *field, const char *text, struct weft_buf *why)
{
	const char *brace = strchrnul(text, '{'), *rest = brace;
	struct hosts *hosts = field;
	uint64_t last = 0;

	*hosts = (struct hosts){ keep_printf("%.*s", (int)(brace - text), text), "", .count = 1 };
	if (!*text || strlen(text) > MAX_HOST_LENGTH || strpbrk(text, " \t\r\n,"))
		return expected(why, "one name, which may hold a range: t{1..500}.localhost");
	if (!take_word(&rest, "{"))
		return 0;
	hosts->digits = *rest == '0' ? (int)strspn(rest, "0123456789") : 1;
	if (!take_whole(&rest, UINT32_MAX, &hosts->first) || !take_word(&rest, "..") ||
	    !take_whole(&rest, UINT32_MAX, &last) || !take_word(&rest, "}") || strchr(rest, '{') ||
	    last - hosts->first >= MAX_HOSTS)
		return expected(why,
				"one rising range of up to a million, as in t{1..500}.localhost");
	hosts->count = last - hosts->first + 1;
	hosts->suffix = rest;
	return 0;
}

int parse_body(void *field, const char *text, struct weft_buf *why)
{
	*(struct weft_str *)field = weft_str_of(text);
	return 0;
}

int parse_body_file(void *field, const char *text, struct weft_buf *why)
{
	WEFT_AUTO_BUF struct weft_buf content = {};
	int err = read_file(text, MAX_BODY, &content, NULL);

	if (err == -EFBIG)
		return expected(why, "a file of at most 64 MiB");
	if (!err)
		*(struct weft_str *)field =
			(struct weft_str){ memcpy(keep(content.len + 1),
						  weft_buf_str(&content).data, content.len),
					   content.len };
	return err;
}
