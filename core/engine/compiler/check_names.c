/* The checker's tokens, and its record of which names are declared and which are used. */

/* Deeper text goes to the parser. That also bounds how often a use is handed to an outer scope. */
#define JS_CHECK_MAX_DEPTH 400
/* Only names that were chosen to collide come near this. */
#define JS_CHECK_MAX_PROBES 64

/* A slot has a name's number below this, and above it some of its hash, which spares the cache. */
#define JS_CHECK_MAX_NAMES (1U << 24)

static no_inline void js_check_give_up(struct js_checker *c)
{
	js_scan_fail(&c->scanner);
	c->name = JS_NAME_NONE;
}

static inline void js_check_require(struct js_checker *c, bool holds)
{
	if (unlikely(!holds))
		js_check_give_up(c);
}

static no_inline bool js_check_grow(struct js_checker *c, void *array, int *size, size_t entry_size)
{
	int new_size = max_int(*size * 2, 64);
	void **all = array, *grown = js_realloc_rt(c->parser->ctx->rt, *all, new_size * entry_size);

	js_check_require(c, grown);
	if (!grown)
		return false;
	*all = grown;
	*size = new_size;
	return true;
}

/* Call it before each step that may recurse, and lower c->depth afterwards if it returned true. */
static inline bool js_check_enter(struct js_checker *c)
{
	JSContext *ctx = c->parser->ctx;

	if (unlikely(c->depth == JS_CHECK_MAX_DEPTH || c->scanner.is_odd ||
		     js_check_stack_overflow(ctx->rt, 0) || (c->threw = js_poll_interrupts(ctx)))) {
		js_check_give_up(c);
		return false;
	}
	c->depth++;
	return true;
}

static inline uint64_t js_name_head(const uint8_t *text, uint32_t length, const uint8_t *end)
{
	uint64_t head = 0;

	if (likely(end - text >= 8) && !is_be())
		return get_u64(text) & UINT64_MAX >> (length < 8 ? 64 - 8 * length : 0);
	for (uint32_t i = 0; i < min_uint32(length, 8); i++)
		head |= (uint64_t)text[i] << 8 * i;
	return head;
}

static inline uint32_t js_name_hash(uint64_t head, const uint8_t *text, uint32_t length)
{
	const uint64_t odd = 0x9e3779b97f4a7c15;
	uint64_t hash = (head ^ head >> 29) * odd;

	for (; length > 8; length -= 8)
		hash = (hash ^ hash >> 29 ^ get_u64(text + length - 8)) * odd;
	return (hash ^ hash >> 29) * odd >> 32;
}

static inline bool js_name_is(const struct js_name *name, uint64_t head, const uint8_t *text,
			      uint32_t length)
{
	if (name->head != head || name->length != length)
		return false;
	for (; length > 8; length -= 8) {
		if (get_u64(name->text + length - 8) != get_u64(text + length - 8))
			return false;
	}
	return true;
}

static bool js_check_rehash(struct js_checker *c, uint32_t size)
{
	JSRuntime *rt = c->parser->ctx->rt;
	uint32_t *slots = js_mallocz_rt(rt, size * sizeof(*slots));

	if (!slots)
		return false;
	js_free_rt(rt, c->slots);
	c->slots = slots;
	c->slot_mask = size - 1;
	for (int i = 0; i < c->names.count; i++) {
		const struct js_name *name = &c->names.all[i];
		uint32_t hash = js_name_hash(name->head, name->text, name->length), at = hash;

		while (name->length && slots[at & c->slot_mask])
			at++;
		if (name->length)
			slots[at & c->slot_mask] = (hash & -JS_CHECK_MAX_NAMES) | i;
	}
	return true;
}

static no_inline int js_check_add_name(struct js_checker *c, uint32_t *slot, uint32_t hash,
				       uint64_t head, const uint8_t *text, uint32_t length)
{
	uint32_t added = c->names.count;
	struct js_name *name = added < JS_CHECK_MAX_NAMES ? js_check_push(c, c->names) : NULL;

	js_check_require(c, name);
	if (!name)
		return JS_NAME_NONE;
	*name = (struct js_name){ head, text, length, JS_ATOM_NULL, TOK_IDENT, -1, -1, -1 };
	*slot = (hash & -JS_CHECK_MAX_NAMES) | added;
	if (added > c->slot_mask / 3)
		js_check_require(c, js_check_rehash(c, 4 * (c->slot_mask + 1)));
	return added;
}

static inline __attribute__((always_inline)) int
js_check_intern_inline(struct js_checker *c, const uint8_t *text, uint32_t length)
{
	uint64_t head = js_name_head(text, length, c->scanner.end);
	uint32_t hash = js_name_hash(head, text, length);

	for (int probes = 0; probes < JS_CHECK_MAX_PROBES; probes++) {
		uint32_t *slot = &c->slots[(hash + probes) & c->slot_mask];
		uint32_t name = *slot ^ (hash & -JS_CHECK_MAX_NAMES);

		if (!*slot)
			return js_check_add_name(c, slot, hash, head, text, length);
		if (name < JS_CHECK_MAX_NAMES &&
		    js_name_is(&c->names.all[name], head, text, length))
			return name;
	}
	js_check_give_up(c);
	return JS_NAME_NONE;
}

static int js_check_intern(struct js_checker *c, const uint8_t *text, uint32_t length)
{
	return js_check_intern_inline(c, text, length);
}

static bool js_check_init_names(struct js_checker *c)
{
	static const JSAtom atoms[JS_NAME_FIRST_KEYWORD] = {
		[JS_NAME_THIS] = JS_ATOM_this,
		[JS_NAME_NEW_TARGET] = JS_ATOM_new_target,
		[JS_NAME_HOME_OBJECT] = JS_ATOM_home_object,
		[JS_NAME_ACTIVE_FUNCTION] = JS_ATOM_this_active_func,
		[JS_NAME_ARGUMENTS] = JS_ATOM_arguments,
		[JS_NAME_FIELDS_INIT] = JS_ATOM_class_fields_init,
		[JS_NAME_EVAL] = JS_ATOM_eval,
		[JS_NAME_ASYNC] = JS_ATOM_async,
		[JS_NAME_GET] = JS_ATOM_get,
		[JS_NAME_SET] = JS_ATOM_set,
		[JS_NAME_OF] = JS_ATOM_of,
		[JS_NAME_TARGET] = JS_ATOM_target,
		[JS_NAME_META] = JS_ATOM_meta,
		[JS_NAME_PROTO] = JS_ATOM___proto__,
		[JS_NAME_PROTOTYPE] = JS_ATOM_prototype,
		[JS_NAME_CONSTRUCTOR] = JS_ATOM_constructor,
		[JS_NAME_PRIVATE_CONSTRUCTOR] = JS_ATOM_hash_constructor,
	};
	JSRuntime *rt = c->parser->ctx->rt;

	for (int i = 0; i < JS_NAME_FIRST_KEYWORD + JS_ATOM_await; i++) {
		JSAtom atom = i < JS_NAME_FIRST_KEYWORD ? atoms[i] : i - JS_NAME_FIRST_KEYWORD + 1U;
		struct js_name *name = js_check_push(c, c->names);
		JSString *text;

		if (!name)
			return false;
		*name = (struct js_name){ 0, NULL, 0, atom, TOK_IDENT, -1, -1, -1 };
		/* With no text a name is never found. The word `this` is found as a keyword. */
		if (i <= JS_NAME_THIS || atom == JS_ATOM_using)
			continue;
		text = rt->atom_array[atom];
		name->text = str8(text);
		name->length = text->len;
		name->head = js_name_head(name->text, text->len, name->text + text->len);
		if (i >= JS_NAME_FIRST_KEYWORD)
			name->token = TOK_FIRST_KEYWORD + (int)atom - 1;
	}
	return js_check_rehash(c, 512);
}

static inline __attribute__((always_inline)) void js_check_advance(struct js_checker *c)
{
	c->previous.at = c->scanner.at;
	c->previous.line_start = c->scanner.line_start;
	c->previous.line = c->scanner.line;
	js_scan_inline(&c->scanner);
}

static no_inline void js_check_name_token(struct js_checker *c)
{
	struct js_scanner *scanner = &c->scanner;

	c->name = js_check_intern_inline(c, scanner->start, scanner->at - scanner->start);
	if (scanner->token == TOK_IDENT)
		scanner->token = c->names.all[c->name].token;
}

static void js_check_next(struct js_checker *c)
{
	js_check_advance(c);
	if (c->scanner.token == TOK_IDENT || c->scanner.token == TOK_PRIVATE_NAME)
		js_check_name_token(c);
}

static void js_check_next_property(struct js_checker *c)
{
	js_check_advance(c);
	if (c->scanner.token == TOK_PRIVATE_NAME)
		js_check_name_token(c);
}

static inline bool js_check_take(struct js_checker *c, int token)
{
	if (c->scanner.token != token)
		return false;
	js_check_next(c);
	return true;
}

static inline void js_check_expect(struct js_checker *c, int token)
{
	js_check_require(c, js_check_take(c, token));
}

/* The condition of a loop that goes on until @token. */
static inline bool js_check_before(struct js_checker *c, int token)
{
	return c->scanner.token != token && c->scanner.token != TOK_EOF;
}

static inline bool js_check_at_word(struct js_checker *c, int name)
{
	return c->scanner.token == TOK_IDENT && c->name == name;
}

static inline bool js_check_is_listed(struct js_checker *c, int name, int from)
{
	int at = c->names.all[name].used_at;

	return at >= from && at < c->uses.count && c->uses.all[at] == name;
}

static inline void js_check_use(struct js_checker *c, int name)
{
	struct js_name *entry = &c->names.all[name];
	int *use;

	/* It may yet turn out to mean an inner declaration, but not one outside this function. */
	if (entry->lexical >= c->frame.lexicals || entry->var >= c->frame.vars ||
	    js_check_is_listed(c, name, c->scope.uses))
		return;
	use = js_check_push(c, c->uses);
	if (!use)
		return;
	*use = name;
	entry->used_at = c->uses.count - 1;
}

static void js_check_declare_var(struct js_checker *c, struct js_name *entry, int name)
{
	uint32_t at = c->scanner.at - c->parser->buf_start;
	struct js_binding *binding;

	js_check_require(c, entry->lexical < c->frame.lexicals ||
				    c->lexicals.all[entry->lexical].kind == JS_BIND_PARAMETER);
	if (entry->var >= c->frame.vars) {
		c->vars.all[entry->var].at = at;
		return;
	}
	binding = js_check_push(c, c->vars);
	if (!binding)
		return;
	*binding = (struct js_binding){ name, entry->var, JS_BIND_VAR, at };
	entry->var = c->vars.count - 1;
}

static void js_check_declare(struct js_checker *c, int name, enum js_binding_kind kind)
{
	struct js_name *entry = &c->names.all[name];
	struct js_binding *binding;

	js_check_require(c, name != JS_NAME_ARGUMENTS && name != JS_NAME_EVAL);
	if (kind == JS_BIND_VAR)
		return js_check_declare_var(c, entry, name);
	if (entry->lexical >= c->scope.distinct) {
		/* Only the other half of a private accessor may repeat a name. */
		binding = &c->lexicals.all[entry->lexical];
		js_check_require(c, kind >= JS_BIND_ACCESSOR && (binding->kind ^ kind) == 1);
		binding->kind = JS_BIND_LEXICAL;
		return;
	}
	js_check_require(c,
			 entry->var < c->frame.vars || c->vars.all[entry->var].at <= c->scope.at);
	binding = js_check_push(c, c->lexicals);
	if (!binding)
		return;
	*binding = (struct js_binding){ name, entry->lexical, kind, 0 };
	entry->lexical = c->lexicals.count - 1;
}

/* Return: the outer scope, to be handed to js_check_close_scope(). */
static struct js_check_scope js_check_open_scope(struct js_checker *c)
{
	struct js_check_scope outer = c->scope;

	c->scope = (struct js_check_scope){ c->lexicals.count, c->uses.count, c->lexicals.count,
					    c->scanner.at - c->parser->buf_start };
	return outer;
}

/* Drops the scope's uses that are repeated, or that mean a declaration from these entries on. */
static void js_check_drop_bound(struct js_checker *c, int lexicals, int vars)
{
	int count = c->uses.count;

	c->uses.count = c->scope.uses;
	for (int i = c->scope.uses; i < count; i++) {
		int name = c->uses.all[i];
		struct js_name *entry = &c->names.all[name];

		if (entry->lexical >= lexicals || entry->var >= vars ||
		    js_check_is_listed(c, name, c->scope.uses))
			continue;
		entry->used_at = c->uses.count;
		c->uses.all[c->uses.count++] = name;
	}
}

static void js_check_close_scope(struct js_checker *c, struct js_check_scope outer)
{
	if (c->lexicals.count > c->scope.lexicals)
		js_check_drop_bound(c, c->scope.lexicals, INT_MAX);
	while (c->lexicals.count > c->scope.lexicals) {
		const struct js_binding *binding = &c->lexicals.all[--c->lexicals.count];

		c->names.all[binding->name].lexical = binding->hidden;
	}
	c->scope = outer;
}

/* The scope is a function's body, which is where its `var`s are seen. */
static void js_check_close_vars(struct js_checker *c)
{
	if (c->vars.count > c->frame.vars)
		js_check_drop_bound(c, INT_MAX, c->frame.vars);
	while (c->vars.count > c->frame.vars) {
		const struct js_binding *binding = &c->vars.all[--c->vars.count];

		c->names.all[binding->name].var = binding->hidden;
	}
}

/* The scope is the outermost of @function, so the uses that it does not bind are free. */
static void js_check_list_free(struct js_checker *c, struct js_checked *function)
{
	js_check_drop_bound(c, c->scope.lexicals, INT_MAX);
	function->first_free = c->free.count;
	function->free_count = c->uses.count - c->scope.uses;
	for (int i = c->scope.uses; i < c->uses.count; i++) {
		int *name = js_check_push(c, c->free);

		if (!name)
			return;
		*name = c->uses.all[i];
	}
}
