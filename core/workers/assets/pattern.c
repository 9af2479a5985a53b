/* Compiling patterns, matching them within a budget, and filling in what they capture. */
#include "workers/assets/pattern.h"

#include <ctype.h>
#include <errno.h>

#include "workers/assets/text.h"

/* This many bytes are compared or searched in about the time of one step. */
#define BYTES_PER_STEP 32

enum wildcard {
	WILDCARD_NONE,
	WILDCARD_SPLAT,
	WILDCARD_SEGMENT,
	WILDCARD_LABEL,
};

/* Plain text, and the wildcard after it. Only the last part has none. @name has its colon. */
struct pattern_part {
	struct weft_str literal, name;
	enum wildcard wildcard;
};

/* Return: the length of the ":name" that @text begins with, or 0. */
static size_t placeholder_len(struct weft_str text)
{
	size_t len = 2;

	if (text.len < len || text.data[0] != ':' || !isalpha((unsigned char)text.data[1]))
		return 0;
	while (len < text.len && (isalnum((unsigned char)text.data[len]) || text.data[len] == '_'))
		len++;
	return len;
}

static struct pattern_part next_part(struct weft_str *text, bool named, const char *host_end)
{
	struct pattern_part part = { .literal = { text->data, 0 } };

	for (; text->len; weft_advance(text, 1), part.literal.len++) {
		if (*text->data == '*') {
			part.wildcard = WILDCARD_SPLAT;
			part.name = WEFT_STR(":splat");
			/* In a plain glob, several stars in a row mean no more than one. */
			do
				weft_advance(text, 1);
			while (!named && text_starts(*text, WEFT_STR("*")));
			break;
		}
		if (named && placeholder_len(*text)) {
			part.wildcard = text->data < host_end ? WILDCARD_LABEL : WILDCARD_SEGMENT;
			part.name = (struct weft_str){ text->data, placeholder_len(*text) };
			weft_advance(text, part.name.len);
			break;
		}
	}
	return part;
}

int pattern_compile(struct asset_pattern *pattern, struct weft_str text, bool named,
		    struct weft_ledger *arena)
{
	struct pattern_part parts[PATTERN_MAX_WILDCARDS + 1], *kept;
	struct weft_str rest = text;
	bool hosted = weft_skip_prefix(&rest, WEFT_STR("https://"));
	const char *host_end = rest.data + text_before(rest, '/').len;
	unsigned int count = 0;

	while ((parts[count] = next_part(&text, named, host_end)).wildcard) {
		for (unsigned int i = 0; named && i < count; i++) {
			if (weft_str_equal(parts[i].name, parts[count].name))
				return -EEXIST;
		}
		if (count++ == PATTERN_MAX_WILDCARDS)
			return -E2BIG;
	}
	kept = weft_ledger_alloc(arena, (count + 1) * sizeof(*parts));
	if (!kept)
		return -ENOMEM;
	memcpy(kept, parts, (count + 1) * sizeof(*parts));
	*pattern = (struct asset_pattern){ kept, count, hosted };
	return 0;
}

static bool spend(struct pattern_match *match, size_t bytes)
{
	match->steps -= 1 + (long)(bytes / BYTES_PER_STEP);
	return match->steps >= 0;
}

static size_t reach_of(enum wildcard wildcard, struct weft_str text, struct pattern_match *match)
{
	if (wildcard == WILDCARD_SPLAT)
		return text.len;
	text = text_before(text, '/');
	spend(match, text.len);
	return wildcard == WILDCARD_LABEL ? text_before(text, '.').len : text.len;
}

/* Lowers @at to the last place in @text where @literal may begin. Return: whether there is one. */
static bool go_back_to(struct weft_str literal, struct weft_str text, size_t *at,
		       struct pattern_match *match)
{
	const char *found;

	if (!literal.len)
		return true;
	found = memrchr(text.data, *literal.data, min(*at + 1, text.len));
	match->steps -= (long)((*at - (found ? found - text.data : 0)) / BYTES_PER_STEP);
	if (found)
		*at = found - text.data;
	return found;
}

static bool matches_from(const struct pattern_part *part, struct weft_str text,
			 struct weft_str *capture, struct pattern_match *match)
{
	size_t least = part->wildcard != WILDCARD_SPLAT, most;

	if (!spend(match, part->literal.len) || !text_starts(text, part->literal))
		return false;
	weft_advance(&text, part->literal.len);
	if (!part->wildcard)
		return !text.len;
	most = reach_of(part->wildcard, text, match);
	/* The last wildcard has no choice, and most patterns have only that one. */
	if (!part[1].wildcard) {
		size_t len = text.len - min(part[1].literal.len, text.len);

		least = max(least, len);
		most = min(most, len);
	}
	for (size_t len = most + 1; len-- > least && match->steps >= 0;) {
		if (part[1].wildcard &&
		    (!go_back_to(part[1].literal, text, &len, match) || len < least))
			break;
		*capture = (struct weft_str){ text.data, len };
		if (matches_from(part + 1, (struct weft_str){ text.data + len, text.len - len },
				 capture + 1, match))
			return true;
	}
	return false;
}

bool pattern_matches(const struct asset_pattern *pattern, struct weft_str text,
		     struct pattern_match *match)
{
	return matches_from(pattern->parts, text, match->captures, match);
}

/* Return: the wildcard with the longest name that @text begins with, or NULL. */
static const struct pattern_part *find_name(const struct asset_pattern *pattern,
					    struct weft_str text)
{
	const struct pattern_part *best = NULL;

	for (const struct pattern_part *part = pattern->parts; part->wildcard; part++) {
		if (text_starts(text, part->name) && (!best || part->name.len > best->name.len))
			best = part;
	}
	return best;
}

void pattern_fill(const struct asset_pattern *pattern, struct pattern_match *match,
		  struct weft_str template, struct weft_buf *out)
{
	while (template.len && !out->failed && match->steps >= 0) {
		const struct pattern_part *part = find_name(pattern, template);
		struct weft_str plain = { template.data + 1, template.len - 1 };

		plain = (struct weft_str){ template.data, 1 + text_before(plain, ':').len };
		weft_buf_add_str(out, part ? match->captures[part - pattern->parts] : plain);
		weft_advance(&template, part ? part->name.len : plain.len);
		match->steps -= 1 + (long)pattern->wildcards;
	}
}
