/*
 * Deciding who answers a request, and with what.
 *
 * In order: run_worker_first, _redirects, the files, and then the script or not_found_handling.
 */
#include "web/fetch/request.h"
#include "workers/assets/lookup.h"
#include "workers/assets/paths.h"
#include "workers/assets/text.h"

/* Cloudflare's limit on a URL. */
#define MAX_TARGET (16 * KIB)
/*
 * No time slice covers the matching, so it may cost only a few times what the rest of a request does:
 * about 0.1 ms, and more for a long path. The scratch memory is what the longest target may need.
 */
#define BASE_STEPS 12000
#define STEPS_PER_BYTE 4
#define MAX_SCRATCH (512 * KIB)

void asset_answer_init(struct asset_answer *answer, struct weft_ledger *ledger)
{
	answer->response = (struct weft_http_response){ 0 };
	answer->content = NULL;
	answer->headers = answer->usual;
	answer->capacity = ARRAY_SIZE(answer->usual);
	weft_ledger_init(&answer->scratch, ledger, MAX_SCRATCH);
}

/* _redirects */

/* A capture may begin with a slash, and "//" at the start would name another host. */
static void drop_repeated_slashes(struct weft_buf *url)
{
	bool in_path = true;
	size_t len = 0;

	for (size_t i = 0; i < url->len; i++) {
		char c = url->data[i];

		in_path &= c != '?' && c != '#';
		if (in_path && c == '\\')
			c = '/';
		if (!in_path || c != '/' || !len || url->data[len - 1] != '/')
			url->data[len++] = c;
	}
	url->len = len;
}

static bool leaves_host(const struct redirect_rule *rule)
{
	return *rule->to.data != '/' ||
	       (rule->to.len > 2 && rule->to.data[1] == '/' && !strchr("/\\?#", rule->to.data[2]));
}

static bool find_destination(struct asset_lookup *lookup, const struct redirect_rule *rule,
			     struct web_url_parts *parts)
{
	struct weft_str base = lookup->input->secure ? WEFT_STR("https://h") : WEFT_STR("http://h");
	struct weft_buf filled = lookup_buf(lookup), parsed = lookup_buf(lookup);

	pattern_fill(&rule->pattern, &lookup->match, rule->to, &filled);
	if (!leaves_host(rule))
		drop_repeated_slashes(&filled);
	lookup->failed |= filled.failed || filled.len > 2 * MAX_TARGET;
	return !lookup->failed && !web_url_parse(weft_buf_str(&filled), &base, &parsed, parts);
}

/* The request's query goes along, unless the rule has its own. */
static void redirect_by_rule(struct asset_lookup *lookup, const struct redirect_rule *rule,
			     const struct web_url_parts *to)
{
	struct weft_buf location = lookup_buf(lookup);

	weft_buf_add_str(&location, leaves_host(rule) ? text_before(to->bare, '?') : to->pathname);
	weft_buf_add_str(&location, to->search.len ? to->search : lookup->search);
	weft_buf_add_str(&location, to->hash);
	respond_bare(lookup, rule->status, "Location",
		     lookup_check(lookup, path_of_buf(&location)));
}

/* The files */

/* Return: whether the decoded @path is below the base path, and so is now relative to that. */
static bool enter_base(const struct assets *assets, struct weft_str *path)
{
	if (!text_starts(*path, assets->base))
		return false;
	weft_advance(path, assets->base.len);
	if (!path->len)
		*path = WEFT_STR("/");
	return *path->data == '/';
}

static struct weft_str address_of(struct asset_lookup *lookup, const struct asset_page *page)
{
	struct weft_buf address = lookup_buf(lookup);

	weft_buf_add_str(&address, lookup->assets->base);
	weft_buf_add_str(&address, page->stem);
	weft_buf_puts(&address, page->ending);
	if (!address.len)
		weft_buf_putc(&address, '/');
	return lookup_check(lookup, path_of_buf(&address));
}

/* The page at the base path has a slash, or lacks one, as any other folder's does. */
static void settle_base_slash(const struct assets *assets, struct weft_str decoded,
			      struct asset_page *page)
{
	bool drops = assets->html_handling == ASSETS_HTML_DROP_TRAILING_SLASH;

	if (assets->base.len && page->file && decoded.len == assets->base.len + drops) {
		page->stem = WEFT_STR("");
		page->ending = drops ? "" : "/";
	}
}

/* @path is what the client, or a rule with a status of 200, asked for; @decoded is its meaning. */
static void respond_with_page(struct asset_lookup *lookup, struct weft_str path,
			      struct weft_str decoded, const struct asset_page *page, int status)
{
	struct weft_buf location = lookup_buf(lookup);
	struct weft_str address = page->ending ? address_of(lookup, page) : decoded;

	if (unlikely(!web_is_get_or_head(lookup->input->http->method))) {
		respond_bare(lookup, 405, "Allow", WEFT_STR("GET, HEAD"));
		return;
	}
	address = lookup_check(lookup, path_encode(address, &lookup->answer->scratch));
	if (likely(!page->ending && weft_str_equal(address, path))) {
		respond_with_file(lookup, status, page->file);
		return;
	}
	weft_buf_add_str(&location, address);
	weft_buf_add_str(&location, lookup->search);
	respond_bare(lookup, 307, "Location", lookup_check(lookup, path_of_buf(&location)));
}

static bool try_files(struct asset_lookup *lookup, struct weft_str path, struct weft_str decoded,
		      bool falls_back)
{
	const struct assets *assets = lookup->assets;
	struct weft_str relative = decoded;
	struct asset_page page;
	int status = 200;

	if (!enter_base(assets, &relative))
		return false;
	page = assets_find_page(assets, relative);
	settle_base_slash(assets, decoded, &page);
	if (!page.file && falls_back) {
		page.file = assets_find_fallback(assets, relative);
		if (assets->not_found_handling == ASSETS_NOT_FOUND_404_PAGE)
			status = 404;
	}
	if (page.file)
		respond_with_page(lookup, path, decoded, &page, status);
	return page.file;
}

static struct weft_str decode(struct asset_lookup *lookup, struct weft_str path)
{
	return lookup_check(lookup, path_decode(path, &lookup->answer->scratch));
}

static bool try_rule(struct asset_lookup *lookup, const struct redirect_rule *rule)
{
	struct web_url_parts to;

	if (!find_destination(lookup, rule, &to))
		return false;
	if (rule->status != 200)
		redirect_by_rule(lookup, rule, &to);
	else if (!try_files(lookup, to.pathname, decode(lookup, to.pathname), true))
		respond_bare(lookup, 404, NULL, WEFT_STR(""));
	return true;
}

/* Return: whether there is a response. Unless the script may have the request, there always is. */
static bool try_assets(struct asset_lookup *lookup, bool falls_back, bool must_answer)
{
	const struct assets *assets = lookup->assets;
	struct weft_str decoded = decode(lookup, lookup->path), relative = decoded;
	bool inside = enter_base(assets, &relative);
	const struct redirect_rule *rule =
		inside ? redirect_rules_find(&assets->redirects, lookup->path, &lookup->match) :
			 NULL;

	if (!(rule && try_rule(lookup, rule)) &&
	    !try_files(lookup, lookup->path, decoded, falls_back)) {
		if (!must_answer)
			return false;
		respond_bare(lookup, 404, NULL, WEFT_STR(""));
	}
	if (inside)
		respond_by_rules(lookup);
	return true;
}

/* The script */

static bool has_route(struct asset_lookup *lookup, bool negated)
{
	for (size_t i = 0; i < lookup->assets->route_count; i++) {
		const struct asset_route *route = &lookup->assets->routes[i];

		if (route->negated == negated &&
		    pattern_matches(&route->pattern, lookup->path, &lookup->match))
			return true;
	}
	return false;
}

static bool prefers_fallback(const struct asset_lookup *lookup)
{
	const struct assets *assets = lookup->assets;
	const struct weft_http_header *mode;

	if (assets->route_count)
		return true;
	if (!assets->navigation || !assets->not_found_handling)
		return false;
	mode = lookup_header(lookup, WEFT_STR("sec-fetch-mode"));
	return mode && weft_str_equal(mode->value, WEFT_STR("navigate"));
}

static bool route(struct asset_lookup *lookup, bool has_script)
{
	if (!has_script || has_route(lookup, true))
		return try_assets(lookup, true, true);
	return !has_route(lookup, false) && try_assets(lookup, prefers_fallback(lookup), false);
}

/* A request that runs out of its budget goes nowhere, since a rule that it missed may guard a file. */
static bool look_up(const struct assets *assets, const struct fetch_input *input,
		    struct asset_answer *answer, bool has_script)
{
	struct weft_str target = input->http->target;
	struct asset_lookup lookup;
	bool answered = false;

	lookup.assets = assets;
	lookup.input = input;
	lookup.answer = answer;
	lookup.failed = target.len > MAX_TARGET;
	lookup.match.steps = BASE_STEPS;
	if (likely(!lookup.failed))
		target = lookup_check(&lookup, path_normalise(target, &answer->scratch));
	if (likely(!lookup.failed)) {
		lookup.path = text_before(target, '?');
		lookup.match.steps += (long)lookup.path.len * STEPS_PER_BYTE;
		weft_advance(&target, lookup.path.len);
		lookup.search = target.len > 1 ? target : WEFT_STR("");
		answered = route(&lookup, has_script);
	}
	if (likely(!lookup.failed && lookup.match.steps >= 0))
		return answered;
	respond_bare(&lookup, 414, NULL, WEFT_STR(""));
	return true;
}

bool assets_route(const struct assets *assets, const struct fetch_input *input,
		  struct asset_answer *answer)
{
	return !(assets->has_script && assets->run_worker_first) &&
	       look_up(assets, input, answer, assets->has_script);
}

void assets_answer(const struct assets *assets, const struct fetch_input *input,
		   struct asset_answer *answer)
{
	look_up(assets, input, answer, false);
}
