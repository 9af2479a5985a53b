/* The direct way of RegExp.prototype[Symbol.replace], which makes no array for a match. */

/* Beside the groups, a replacer gets the position, the string, and perhaps the named groups. */
#define JS_REPLACER_EXTRA_ARGUMENTS 3
#define JS_FIRST_MATCHES_SIZE 240

struct js_replacement {
	struct js_search search;
	StringBuffer output;
	int copied;   /* how much of the subject has been copied or replaced */
	int unclosed; /* the template has no `>` from here on */
};

/* Most parts are a few characters, which cost less to copy than a call does. */
static force_inline int js_add_part(struct js_replacement *r, JSString *text, int start, int end)
{
	StringBuffer *output = &r->output;
	void *to;

	if (end <= start)
		return 0;
	if (unlikely(text->is_wide_char != output->is_wide_char))
		return string_buffer_concat(output, text, start, end);
	to = string_buffer_extend(output, end - start, false);
	if (unlikely(!to))
		return -1;
	js_copy_bytes(to, js_string_chars_at(text, start),
		      (size_t)(end - start) << text->is_wide_char);
	return 0;
}

static int js_add_capture(struct js_replacement *r, const int32_t *capture)
{
	return js_add_part(r, r->search.subject, capture[0], capture[1]);
}

/* Copies what comes before @match, and skips the match itself. */
static force_inline int js_skip_match(struct js_replacement *r, const int32_t *match)
{
	int start = r->copied;

	r->copied = match[1];
	return js_add_part(r, r->search.subject, start, match[0]);
}

/* Adds the group whose name is at @start to @end of @template. */
static int js_add_named_capture(struct js_replacement *r, JSString *template, int start, int end)
{
	for (size_t group = 1; group < r->search.program->group_count; group++) {
		struct regexp_text name = regexp_group_name(r->search.program, group);
		const uint16_t *units = name.units;
		int same = 0;

		if (!name.length || name.length != (uint32_t)(end - start))
			continue;
		while (start + same < end && units[same] == string_get(template, start + same))
			same++;
		if (start + same == end && js_add_capture(r, &r->search.captures[2 * group]))
			return -1;
	}
	return 0;
}

static int js_digit_at(JSString *text, int index)
{
	int digit = index < text->len ? string_get(text, index) - '0' : -1;

	return digit <= 9 ? digit : -1;
}

/* Adds what the dollar sign before @next stands for. Returns where the template goes on, or -1. */
static int js_add_substitution(struct js_replacement *r, JSString *template, int next)
{
	int sign = next < template->len ? string_get(template, next) : 0;
	int group = js_digit_at(template, next), count = r->search.program->group_count, end;
	const int32_t *captures = r->search.captures;

	if (sign == '&')
		return js_add_capture(r, captures) ? -1 : next + 1;
	if (sign == '`')
		return js_add_capture(r, (int32_t[]){ 0, captures[0] }) ? -1 : next + 1;
	if (sign == '\'')
		return js_add_capture(r, (int32_t[]){ captures[1], r->search.subject->len }) ?
			       -1 :
			       next + 1;
	if (sign == '<' && r->search.program->names && next < r->unclosed) {
		end = string_indexof_char(template, '>', next);
		if (end >= 0)
			return js_add_named_capture(r, template, next + 1, end) ? -1 : end + 1;
		r->unclosed = next;
	}
	if (group >= 0) {
		int second = js_digit_at(template, next + 1);

		end = next + 1;
		if (second >= 0 && 10 * group + second < count) {
			group = 10 * group + second;
			end++;
		}
		if (group && group < count)
			return js_add_capture(r, &captures[2 * (size_t)group]) ? -1 : end;
	}
	return string_buffer_putc8(&r->output, '$') ? -1 : next + (sign == '$');
}

static no_inline int js_add_template(struct js_replacement *r, JSString *template, int dollar)
{
	int start = 0;

	for (; dollar >= 0; dollar = string_indexof_char(template, '$', start)) {
		if (js_poll_interrupts(r->search.ctx) ||
		    string_buffer_concat(&r->output, template, start, dollar))
			return -1;
		start = js_add_substitution(r, template, dollar + 1);
		if (start < 0)
			return -1;
	}
	return string_buffer_concat(&r->output, template, start, template->len);
}

/* Finds the match after the current one, if all are to be replaced. */
static force_inline int js_find_next_to_replace(struct js_search *search)
{
	unsigned flags = search->pattern->flags;

	if (!(flags & REGEXP_GLOBAL))
		return 0;
	return js_search_at(search, js_search_next_start(search), flags & REGEXP_STICKY);
}

static int js_replace_by_template(struct js_replacement *r, JSString *template)
{
	int first_dollar = template->len ? string_indexof_char(template, '$', 0) : -1, found;

	r->unclosed = template->len;
	do {
		if (js_skip_match(r, r->search.captures) ||
		    (first_dollar < 0 ? js_add_part(r, template, 0, template->len) :
					js_add_template(r, template, first_dollar)))
			return -1;
		found = js_find_next_to_replace(&r->search);
	} while (found > 0);
	return found ?: js_search_publish(&r->search);
}

static int js_call_replacer(struct js_replacement *r, JSValueConst replacer,
			    const int32_t *captures, JSValue *arguments)
{
	size_t count = r->search.program->group_count, made;
	JSValue groups = JS_EXCEPTION, text = JS_EXCEPTION;
	JSContext *ctx = r->search.ctx;

	for (made = 0; made < count; made++) {
		arguments[made] = js_capture_text(&r->search, &captures[2 * made]);
		if (JS_IsException(arguments[made]))
			break;
	}
	if (made == count)
		groups = js_named_groups(&r->search, arguments);
	if (!JS_IsException(groups)) {
		arguments[count] = js_int32(captures[0]);
		arguments[count + 1] = JS_MKPTR(JS_TAG_STRING, r->search.subject);
		arguments[count + 2] = groups;
		text = JS_Call(ctx, replacer, JS_UNDEFINED, count + 2 + !JS_IsUndefined(groups),
			       vc(arguments));
		JS_FreeValue(ctx, groups);
	}
	while (made)
		JS_FreeValue(ctx, arguments[--made]);
	if (JS_IsException(text))
		return -1;
	js_skip_match(r, captures);
	return string_buffer_concat_value_free(&r->output, text);
}

/* Every match is found before the replacer is first called, since it could change the RegExp. */
static int js_replace_by_function(struct js_replacement *r, JSValueConst replacer)
{
	JSValue inline_arguments[JS_SEARCH_INLINE_GROUPS + JS_REPLACER_EXTRA_ARGUMENTS];
	size_t count = r->search.program->group_count, match_size = 2 * sizeof(int32_t) * count;
	JSValue *arguments = inline_arguments;
	JSContext *ctx = r->search.ctx;
	DynBuf earlier_matches;
	int status = 1;

	if (count > JS_SEARCH_INLINE_GROUPS)
		arguments =
			js_malloc(ctx, (count + JS_REPLACER_EXTRA_ARGUMENTS) * sizeof(*arguments));
	if (!arguments)
		return -1;
	js_dbuf_init(ctx, &earlier_matches);
	while (status > 0 && r->search.pattern->flags & REGEXP_GLOBAL) {
		if ((!earlier_matches.size &&
		     dbuf_claim(&earlier_matches, JS_FIRST_MATCHES_SIZE)) ||
		    dbuf_put(&earlier_matches, r->search.captures, match_size))
			status = js_throw_regexp_status(ctx, REGEXP_NO_MEMORY);
		else
			status = js_find_next_to_replace(&r->search);
		if (!status)
			earlier_matches.size -= match_size;
	}
	if (status >= 0)
		status = js_search_publish(&r->search);
	for (size_t offset = 0; !status && offset < earlier_matches.size; offset += match_size)
		status = js_call_replacer(r, replacer, (int32_t *)(earlier_matches.buf + offset),
					  arguments);
	if (!status)
		status = js_call_replacer(r, replacer, r->search.captures, arguments);
	dbuf_free(&earlier_matches);
	if (arguments != inline_arguments)
		js_free(ctx, arguments);
	return status;
}

/* Whether the match is the only one, and is at an end of the subject. */
static bool js_is_lone_match_at_end(const struct js_search *search)
{
	const int32_t *match = search->captures;

	if (search->pattern->flags & REGEXP_GLOBAL)
		return search->program->is_anchored && !match[0];
	return !match[0] || match[1] == (int32_t)search->subject->len;
}

/* What is left can share the subject's characters, so a parser that eats its input stays linear. */
static JSValue js_cut_match_off(const struct js_search *search)
{
	const int32_t *match = search->captures;

	if (js_search_publish(search))
		return JS_EXCEPTION;
	if (match[0])
		return js_sub_string(search->ctx, search->subject, 0, match[0]);
	return js_sub_string(search->ctx, search->subject, match[1], search->subject->len);
}

/* The first match has been found. */
static no_inline JSValue js_replace_found(struct js_replacement *r, JSString *template,
					  JSValueConst replacer)
{
	JSString *subject = r->search.subject;

	if (template && !template->len && js_is_lone_match_at_end(&r->search))
		return js_cut_match_off(&r->search);
	r->copied = 0;
	if (string_buffer_init(r->search.ctx, &r->output, min_int(subject->len, 1 << 16) + 16) ||
	    (template ? js_replace_by_template(r, template) :
			js_replace_by_function(r, replacer)) ||
	    js_add_part(r, subject, r->copied, subject->len)) {
		string_buffer_free(&r->output);
		return JS_EXCEPTION;
	}
	return string_buffer_end(&r->output);
}

/* @replacement is a flat string or a function. */
static JSValue js_replace_matches(JSContext *ctx, JSObject *regexp, JSString *subject,
				  JSValueConst replacement)
{
	JSString *template = JS_IsObject(replacement) ? NULL : JS_VALUE_GET_STRING(replacement);
	unsigned flags = regexp->u.regexp->flags;
	JSValue *last_index = &regexp->prop[0].u.value;
	bool uses_index = (flags & (REGEXP_GLOBAL | REGEXP_STICKY)) == REGEXP_STICKY;
	struct js_replacement r;
	int found;

	if (flags & REGEXP_GLOBAL)
		*last_index = js_int32(0);
	if (js_fails_at_once(regexp, subject))
		return js_dup(JS_MKPTR(JS_TAG_STRING, subject));
	if (js_search_begin(&r.search, ctx, regexp, subject))
		return JS_EXCEPTION;
	found = js_search_at(&r.search, uses_index ? max_int(JS_VALUE_GET_INT(*last_index), 0) : 0,
			     flags & REGEXP_STICKY);
	if (uses_index && found >= 0)
		*last_index = js_int32(found ? r.search.captures[1] : 0);
	if (found <= 0)
		return js_search_return(&r.search, js_dup(JS_MKPTR(JS_TAG_STRING, subject)), found);
	return js_search_return(&r.search, js_replace_found(&r, template, replacement), false);
}

static no_inline JSValue js_replace_with_ropes(JSContext *ctx, JSObject *regexp,
					       JSValueConst subject, JSValueConst replacement)
{
	JSValue text = js_subject_string(ctx, subject), flat, result = JS_EXCEPTION;

	if (JS_IsException(text))
		return text;
	flat = JS_IsObject(replacement) ? js_dup(replacement) : js_subject_string(ctx, replacement);
	if (!JS_IsException(flat))
		result = js_replace_matches(ctx, regexp, JS_VALUE_GET_STRING(text), flat);
	JS_FreeValue(ctx, flat);
	JS_FreeValue(ctx, text);
	return result;
}

static JSValue js_regexp_replace_directly(JSContext *ctx, JSObject *regexp, JSValueConst subject,
					  JSValueConst replacement)
{
	if (JS_VALUE_GET_TAG(subject) != JS_TAG_STRING ||
	    (JS_VALUE_GET_TAG(replacement) != JS_TAG_STRING && !JS_IsObject(replacement)))
		return js_replace_with_ropes(ctx, regexp, subject, replacement);
	return js_replace_matches(ctx, regexp, JS_VALUE_GET_STRING(subject), replacement);
}
