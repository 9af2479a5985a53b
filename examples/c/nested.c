/*
 * Two engines, with no JavaScript: a script here is a C function. The child runs inside one
 * statement of its caller, and neither runs the other's jobs.
 */
#include <stdio.h>
#include <weft/engine.h>

static struct weft_engine caller, child;

static void say(union weft_word text, union weft_word b, union weft_word c)
{
	puts(text.ptr);
}

static struct weft_job saying(char *text)
{
	static const struct weft_job_ops ops = { .run = say };

	return (struct weft_job){ &ops, { { .ptr = text } } };
}

static int child_script(struct weft_engine *engine, void *callers_scope)
{
	if (weft_job_enqueue(saying("3. the child's job")))
		return -1;
	puts("2. the child's script");
	/* As when it settles a promise to which the caller has added a reaction. */
	return weft_job_enqueue_in(*(weft_id *)callers_scope,
				   saying("6. the job that the child sent"));
}

static int caller_script(struct weft_engine *engine, void *arg)
{
	weft_id scope = weft_scope_current()->id;

	puts("1. the caller's script");
	if (weft_job_enqueue(saying("5. the caller's job")) ||
	    weft_execute(&child, child_script, &scope))
		return -1;
	puts("4. the child has returned");
	return 0;
}

int main(void)
{
	int err = weft_execute(&caller, caller_script, NULL);

	weft_queue_release();
	return err ? 1 : 0;
}
