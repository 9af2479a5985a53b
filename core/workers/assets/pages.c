/*
 * From a path to a file: html_handling and not_found_handling.
 *
 * A page is a file NAME.html or NAME/index.html, and can be asked for in five ways. Each mode makes
 * one of them its address, and redirects the others there, unless that would show another file.
 */
#include "workers/assets/snapshot.h"
#include "workers/assets/text.h"

/* How a path ends. Without that ending it is a stem; for AS_IS and ROOT, the whole path is. */
enum form {
	INDEX,
	INDEX_HTML,
	SLASH,
	HTML,
	AS_IS,
	ROOT,
	LAST,
};

static const char *const endings[] = {
	[INDEX] = "/index",
	[INDEX_HTML] = "/index.html",
	[SLASH] = "/",
	[HTML] = ".html",
};

#define PAGE ".html"
#define FOLDER "/index.html"
#define SERVE NULL

/* If the stem with @file exists, it is served; or the client is sent to the stem with @address. */
struct page_step {
	enum form form;
	const char *file, *address;
};

static const struct page_step auto_steps[] = {
	{ INDEX, "/index", SERVE }, { INDEX, FOLDER, "/" },
	{ INDEX, PAGE, "" },	    { INDEX_HTML, FOLDER, "/" },
	{ INDEX_HTML, PAGE, "" },   { SLASH, FOLDER, SERVE },
	{ SLASH, PAGE, "" },	    { HTML, PAGE, "" },
	{ HTML, FOLDER, "/" },	    { AS_IS, "", SERVE },
	{ AS_IS, PAGE, SERVE },	    { AS_IS, FOLDER, "/" },
	{ .form = LAST },
};

static const struct page_step force_steps[] = {
	{ INDEX, "/index", SERVE },  { INDEX, FOLDER, "/" },	{ INDEX, PAGE, "/" },
	{ INDEX_HTML, FOLDER, "/" }, { INDEX_HTML, PAGE, "/" }, { SLASH, FOLDER, SERVE },
	{ SLASH, PAGE, SERVE },	     { HTML, PAGE, "/" },	{ HTML, PAGE, SERVE },
	{ HTML, FOLDER, "/" },	     { AS_IS, "", SERVE },	{ AS_IS, PAGE, "/" },
	{ AS_IS, FOLDER, "/" },	     { .form = LAST },
};

static const struct page_step drop_steps[] = {
	{ INDEX, "/index", SERVE },
	{ INDEX, PAGE, "" },
	{ INDEX, FOLDER, "" },
	{ INDEX_HTML, FOLDER, "" },
	{ INDEX_HTML, FOLDER, SERVE },
	{ INDEX_HTML, PAGE, "" },
	{ ROOT, "index.html", SERVE },
	{ SLASH, PAGE, "" },
	{ SLASH, FOLDER, "" },
	{ HTML, PAGE, "" },
	{ HTML, FOLDER, "" },
	{ AS_IS, "", SERVE },
	{ AS_IS, PAGE, SERVE },
	{ AS_IS, FOLDER, SERVE },
	{ .form = LAST },
};

static const struct page_step plain_steps[] = { { AS_IS, "", SERVE }, { .form = LAST } };

static const struct page_step *const steps_of_mode[] = {
	[ASSETS_HTML_AUTO_TRAILING_SLASH] = auto_steps,
	[ASSETS_HTML_FORCE_TRAILING_SLASH] = force_steps,
	[ASSETS_HTML_DROP_TRAILING_SLASH] = drop_steps,
	[ASSETS_HTML_NONE] = plain_steps,
};

/* A search by halves, since a hash table's worst case would be the tenant's to choose. */
static const struct asset *find_file(const struct assets *assets, struct weft_str stem,
				     const char *ending)
{
	struct weft_str end = weft_str_of(ending);
	size_t low = 0, high = assets->count;

	while (low < high) {
		size_t middle = (low + high) / 2;
		struct weft_str path = assets->files[middle].path;
		int order =
			text_compare(stem, (struct weft_str){ path.data, min(path.len, stem.len) });

		if (!order) {
			weft_advance(&path, stem.len);
			order = text_compare(end, path);
		}
		if (!order)
			return &assets->files[middle];
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return NULL;
}

static enum form form_of(struct weft_str path)
{
	enum form form = INDEX;

	while (form < AS_IS && !text_ends(path, weft_str_of(endings[form])))
		form++;
	return form;
}

static struct asset_page find_page(const struct assets *assets, struct weft_str path,
				   bool may_redirect);

static bool is_address_of(const struct assets *assets, const struct asset_page *page)
{
	char text[ASSET_MAX_PATH + 1];
	char *end = mempcpy(mempcpy(text, page->stem.data, page->stem.len), page->ending,
			    strlen(page->ending));
	struct weft_str address =
		end > text ? (struct weft_str){ text, end - text } : WEFT_STR("/");
	const struct asset *shown = find_page(assets, address, false).file;

	return shown && !find_file(assets, address, "") &&
	       !strcmp(shown->content->etag, page->file->content->etag);
}

static struct asset_page find_page(const struct assets *assets, struct weft_str path,
				   bool may_redirect)
{
	const struct page_step *step = steps_of_mode[assets->html_handling];
	enum form form = form_of(path);

	for (; step->form != LAST; step++) {
		struct asset_page page = { .stem = path, .ending = step->address };

		if (step->form < AS_IS && step->form == form)
			page.stem.len -= strlen(endings[form]);
		else if (step->form < AS_IS || (step->form == ROOT && path.len > 1))
			continue;
		if (step->address && !may_redirect)
			continue;
		page.file = find_file(assets, page.stem, step->file);
		if (page.file && (!step->address || is_address_of(assets, &page)))
			return page;
	}
	return (struct asset_page){ 0 };
}

struct asset_page assets_find_page(const struct assets *assets, struct weft_str path)
{
	return find_page(assets, path, true);
}

const struct asset *assets_find_fallback(const struct assets *assets, struct weft_str path)
{
	const struct asset *file = NULL;
	const char *slash;

	if (assets->not_found_handling == ASSETS_NOT_FOUND_SINGLE_PAGE_APPLICATION)
		return find_file(assets, WEFT_STR(""), FOLDER);
	if (assets->not_found_handling != ASSETS_NOT_FOUND_404_PAGE)
		return NULL;
	path.len = min(path.len, (size_t)ASSET_MAX_PATH);
	while (!file && (slash = memrchr(path.data, '/', path.len))) {
		path.len = slash - path.data;
		file = find_file(assets, path, "/404.html");
	}
	return file;
}
