/* Keeping a script's text as long as any of its functions lives. */

static void js_hold_source(char *source, uint32_t position)
{
	if (source)
		JS_REF_COUNT(source - position)++;
}

static void js_release_source(JSRuntime *rt, char *source, uint32_t position)
{
	if (source && !--JS_REF_COUNT(source - position))
		js_free_rt(rt, source - position);
}

static int js_keep_source(JSParseState *s, JSFunctionDef *fd, const uint8_t *start,
			  const uint8_t *end)
{
	if (!s->kept_text) {
		s->kept_text =
			js_strndup(s->ctx, (const char *)s->buf_start, s->buf_end - s->buf_start);
		if (!s->kept_text)
			return -1;
		JS_REF_COUNT(s->kept_text) = 1;
	}
	if (!fd->source && !s->borrows_source)
		js_hold_source(s->kept_text, s->base);
	fd->borrows_source = s->borrows_source;
	fd->source = s->kept_text + (start - s->buf_start);
	fd->source_pos = s->base + (start - s->buf_start);
	fd->source_len = end - start;
	return 0;
}
