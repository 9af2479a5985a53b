/* Every field of a wrangler config: where it may stand, and what weft does about it. */
#include "host/config/project_reader.h"
#include "workers/binding.h"

enum field_scope {
	INHERITED, /* an environment that lacks it has the top level's */
	SEPARATE,  /* each environment has only its own */
	TOP_LEVEL,
};

enum field_use {
	READ,
	IGNORED, /* it matters only to Cloudflare's tools, or only the operator decides it here */
	REFUSED, /* unless it is empty, or a type of binding has been registered for it */
};

/* @way_out is optional. */
struct field {
	const char *name;
	enum field_scope scope;
	enum field_use use;
	const char *way_out;
};

#define FIELD(name_, scope_, ...)                                      \
	{                                                              \
		.name = (name_), .scope = (scope_), .use = __VA_ARGS__ \
	}
#define BINDING(name) FIELD(name, SEPARATE, REFUSED)
#define IMPORT_IT "import the file as a module"

static const struct field fields[] = {
	FIELD("alias", TOP_LEVEL, READ),
	FIELD("assets", INHERITED, READ),
	FIELD("base_dir", INHERITED, READ),
	FIELD("build", INHERITED, READ),
	FIELD("compatibility_date", INHERITED, READ),
	FIELD("compatibility_flags", INHERITED, READ),
	FIELD("define", SEPARATE, READ),
	FIELD("env", TOP_LEVEL, READ),
	FIELD("exports", INHERITED, READ),
	FIELD("find_additional_modules", INHERITED, READ),
	FIELD("jsx_factory", INHERITED, READ),
	FIELD("jsx_fragment", INHERITED, READ),
	FIELD("keep_names", INHERITED, READ),
	FIELD("main", INHERITED, READ),
	FIELD("migrations", INHERITED, READ),
	FIELD("minify", INHERITED, READ),
	FIELD("name", INHERITED, READ),
	FIELD("no_bundle", INHERITED, READ),
	FIELD("preserve_file_names", INHERITED, READ),
	FIELD("rules", INHERITED, READ),
	FIELD("secrets", SEPARATE, READ),
	FIELD("triggers", INHERITED, READ),
	FIELD("tsconfig", INHERITED, READ),
	FIELD("vars", SEPARATE, READ),
	FIELD("version_metadata", SEPARATE, READ),

	/* What a generated config says of its origin. */
	FIELD("configPath", TOP_LEVEL, IGNORED),
	FIELD("definedEnvironments", TOP_LEVEL, IGNORED),
	FIELD("targetEnvironment", TOP_LEVEL, READ),
	FIELD("topLevelName", TOP_LEVEL, IGNORED),
	FIELD("userConfigPath", TOP_LEVEL, IGNORED),

	FIELD("$schema", TOP_LEVEL, IGNORED),
	FIELD("access", INHERITED, IGNORED),
	FIELD("account_id", INHERITED, IGNORED),
	FIELD("cloudchamber", SEPARATE, IGNORED),
	FIELD("compliance_region", INHERITED, IGNORED),
	FIELD("dependencies_instrumentation", TOP_LEVEL, IGNORED),
	FIELD("dev", TOP_LEVEL, IGNORED),
	FIELD("first_party_worker", INHERITED, IGNORED),
	FIELD("keep_vars", TOP_LEVEL, IGNORED),
	FIELD("legacy_env", TOP_LEVEL, IGNORED),
	FIELD("limits", INHERITED, IGNORED),
	FIELD("logpush", INHERITED, IGNORED),
	FIELD("observability", INHERITED, IGNORED),
	FIELD("placement", INHERITED, IGNORED),
	FIELD("preview_urls", INHERITED, IGNORED),
	FIELD("previews", INHERITED, IGNORED),
	FIELD("python_modules", INHERITED, IGNORED),
	FIELD("route", INHERITED, IGNORED),
	FIELD("routes", INHERITED, IGNORED),
	FIELD("send_metrics", TOP_LEVEL, IGNORED),
	FIELD("type", TOP_LEVEL, IGNORED),
	FIELD("upload_source_maps", INHERITED, IGNORED),
	FIELD("usage_model", INHERITED, IGNORED),
	FIELD("workers_dev", INHERITED, IGNORED),
	FIELD("zone_id", INHERITED, IGNORED),

	FIELD("addresses", TOP_LEVEL, REFUSED),
	FIELD("cache", INHERITED, REFUSED, "remove it, and use the Cache API"),
	FIELD("data_blobs", TOP_LEVEL, REFUSED, IMPORT_IT),
	FIELD("hyperdrive", SEPARATE, REFUSED, "put the database's URL in a variable"),
	FIELD("logfwdr", INHERITED, REFUSED),
	FIELD("node_compat", INHERITED, REFUSED, "add 'nodejs_compat' to 'compatibility_flags'"),
	FIELD("pages_build_output_dir", TOP_LEVEL, REFUSED, "use 'assets' and 'main'"),
	FIELD("secrets_store_secrets", SEPARATE, REFUSED, "put each secret in a variable"),
	FIELD("site", TOP_LEVEL, REFUSED, "use 'assets'"),
	FIELD("text_blobs", TOP_LEVEL, REFUSED, IMPORT_IT),
	FIELD("wasm_modules", TOP_LEVEL, REFUSED),

	BINDING("agent_memory"),
	BINDING("ai"),
	BINDING("ai_search"),
	BINDING("ai_search_namespaces"),
	BINDING("analytics"),
	BINDING("analytics_engine_datasets"),
	BINDING("artifacts"),
	BINDING("browser"),
	BINDING("connect"),
	BINDING("containers"),
	BINDING("d1_databases"),
	BINDING("dispatch_namespaces"),
	BINDING("durable_objects"),
	BINDING("federated_credentials"),
	BINDING("flagship"),
	BINDING("images"),
	BINDING("k2"),
	BINDING("kv_namespaces"),
	BINDING("media"),
	BINDING("mtls_certificates"),
	BINDING("oidc_tokens"),
	BINDING("otlp"),
	BINDING("pipelines"),
	BINDING("queues"),
	BINDING("r2_buckets"),
	BINDING("ratelimits"),
	BINDING("realtimekit"),
	BINDING("send_email"),
	BINDING("services"),
	BINDING("stream"),
	BINDING("streaming_tail_consumers"),
	BINDING("tail_consumers"),
	BINDING("unsafe"),
	BINDING("unsafe_hello_world"),
	BINDING("vectorize"),
	BINDING("vpc_networks"),
	BINDING("vpc_services"),
	BINDING("worker_loaders"),
	BINDING("workflows"),
};

static const struct tree_value *value_of(const struct project_reader *reader,
					 const struct field *field)
{
	const struct tree_value *own = tree_member(reader->environment, field->name);

	if (field->scope == SEPARATE || (field->scope == INHERITED && own))
		return own;
	return tree_member(reader->top, field->name);
}

const struct tree_value *reader_field(const struct project_reader *reader, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (!strcmp(fields[i].name, name))
			return value_of(reader, &fields[i]);
	}
	return NULL;
}

static bool has_binding_type(const struct field *field)
{
	for_each_registered(type, binding_type) {
		if ((*type)->field && !strcmp((*type)->field, field->name))
			return true;
	}
	return false;
}

static void check_place(struct project_reader *reader, const struct field *field)
{
	const struct tree_value *top = tree_member(reader->top, field->name);
	const struct tree_value *own = tree_member(reader->environment, field->name);

	if (field->scope == TOP_LEVEL && own)
		reader_warn(reader, own, "is ignored; move it to the top level");
	if (field->scope == SEPARATE && !own && !tree_is_empty(top))
		reader_warn(reader, top, "is not inherited; repeat it in 'env.%s' to have it there",
			    reader->environment->name);
}

void reader_check_fields(struct project_reader *reader)
{
	const char *names[ARRAY_SIZE(fields) + 1] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		const struct field *field = &fields[i];
		const struct tree_value *value = value_of(reader, field);

		names[i] = field->name;
		if (field->use == REFUSED && !tree_is_empty(value) && !has_binding_type(field))
			reader_fail(reader, value, "is not supported; %s, or see " PROJECT_MANUAL,
				    field->way_out ?: "remove it");
		if (field->use != IGNORED && reader->environment != reader->top)
			check_place(reader, field);
	}
	reader_check_names(reader, reader->top, names);
	if (reader->environment != reader->top)
		reader_check_names(reader, reader->environment, names);
}
