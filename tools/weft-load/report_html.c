/* The report as one HTML file: a table and SVG plots, with no script and nothing to fetch. */
#include <inttypes.h>
#include <math.h>

#include "engine.h"
#include "report.h"

#define COLORS 8
#define LEFT 70
#define TOP 12
#define WIDTH 780
#define HEIGHT 240
#define MOST_NINES 6
#define FEWEST_POINTS 32
#define REQUESTS_PER_POINT 50

static const char style[] =
	":root{color-scheme:light dark}"
	"body{font:15px/1.5 system-ui,sans-serif;max-width:900px;margin:2em auto;padding:0 1em}"
	"h1{margin-bottom:0}h2{font-size:1.1em;margin:2em 0 0}h1+p,h2+p{margin-top:0;opacity:.7}"
	"table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}"
	"th,td{text-align:right;padding:.3em .6em;border-bottom:1px solid #8884}"
	"td{white-space:nowrap}.table{overflow-x:auto}dd{margin:0 0 .5em 1.1em;overflow-wrap:anywhere}"
	"code{opacity:.75}dt{font-weight:700}"
	"th:first-child{min-width:8em;text-align:left;overflow-wrap:anywhere}.key{margin-right:1.2em}"
	".note{border-left:4px solid #d55e00;padding-left:.8em;overflow-wrap:anywhere}"
	"svg{width:100%;font-size:12px}text{fill:currentColor;opacity:.75}line{stroke:#8884}"
	"polyline{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round}"
	"circle{fill:currentColor}.minor{stroke-dasharray:4 3;stroke-width:1.2}"
	".c0{color:#2f7ed8}.c1{color:#e08600}.c2{color:#009e73}.c3{color:#cc5fa0}"
	".c4{color:#8a6ee0}.c5{color:#d94a3d}.c6{color:#2aa9c9}.c7{color:#8c8c30}";

/* Values from @low to @high are spaced evenly, or their logarithms are. A @landmark gets a rule. */
struct axis {
	double low, high, step;
	bool logarithmic;
	struct human (*label)(double value);
	double landmark;
};

struct curve {
	size_t count;
	double x[SERIES_POINTS], y[SERIES_POINTS];
};

/* @trace fills in a result's solid curve, or its dashed one if @minor. */
struct plot {
	const char *title, *caption;
	void (*trace)(const struct result *result, bool minor, struct curve *curve);
	struct axis x, y;
};

static void add(struct curve *curve, double x, double y)
{
	curve->x[curve->count] = x;
	curve->y[curve->count++] = y;
}

/* A percentile's x is its number of nines: 2 for 99%. */
static struct human label_nines(double nines)
{
	struct human label;

	snprintf(label.text, sizeof(label.text), "%g%%", 100 - 100 * pow(10, -nines));
	return label;
}

static void trace_percentiles(const struct result *result, bool minor, struct curve *curve)
{
	const struct weft_histogram *times = minor ? &result->stats.clat : &result->stats.lat;
	double nines;

	if (!times->count || (minor && !result->stats.rate))
		return;
	nines = fmin(log10((double)times->count), MOST_NINES);
	for (size_t i = 0; i < SERIES_POINTS; i++) {
		double x = nines * (double)i / (SERIES_POINTS - 1);

		add(curve, x, (double)weft_histogram_percentile(times, 100 - 100 * pow(10, -x)));
	}
}

static size_t last_point(const struct series *series)
{
	size_t last = SERIES_POINTS - 1;

	while (last && !series->points[last].count && !series->points[last].errors)
		last--;
	return last;
}

/* With few requests in each, points would jump between whole numbers of them. */
static struct series smoothed(const struct result *result)
{
	struct series series = result->series;
	uint64_t total = result->stats.lat.count;

	while (last_point(&series) >= FEWEST_POINTS &&
	       total < REQUESTS_PER_POINT * last_point(&series))
		series_coarsen(&series);
	return series;
}

static double time_of(const struct result *result, const struct series *series, size_t point)
{
	return (double)result->offset + ldexp((double)point + 0.5, (int)series->shift);
}

static void trace_rate(const struct result *result, bool minor, struct curve *curve)
{
	struct series series = smoothed(result);
	/* The last is only partly filled, so it is left out unless it is the only one. */
	size_t points = last_point(&series) ?: 1;

	if (minor && !stats_errors(&result->stats))
		return;
	for (size_t i = 0; i < points; i++) {
		uint64_t count = minor ? series.points[i].errors : series.points[i].count;

		add(curve, time_of(result, &series, i),
		    ldexp((double)count * WEFT_SEC, -(int)series.shift));
	}
}

static void trace_latency(const struct result *result, bool minor, struct curve *curve)
{
	struct series series = smoothed(result);

	for (size_t i = 0; i < SERIES_POINTS; i++) {
		const struct point *point = &series.points[i];

		if (point->count)
			add(curve, time_of(result, &series, i),
			    (double)(minor ? point->lat_max : point->lat_sum / point->count));
	}
}

/* So that the plots over time share an axis. */
static double duration(const struct report *report)
{
	double end = 0;

	for (size_t i = 0; i < report->count; i++) {
		const struct result *result = report->results[i];
		struct series series = smoothed(result);

		end = fmax(end, time_of(result, &series, last_point(&series)));
	}
	return end;
}

static double along(const struct axis *axis, double value)
{
	return axis->logarithmic ? log10(fmax(value, 1)) : value;
}

static void widen(struct axis *axis, double value)
{
	axis->low = fmin(axis->low, along(axis, value));
	axis->high = fmax(axis->high, along(axis, value));
}

/* Rounds the ends out to whole steps: powers of ten, or 1, 2 or 5 times one. */
static void round_out(struct axis *axis)
{
	double rough = fmax(axis->high, 1) / 8, power = pow(10, floor(log10(rough)));

	if (!axis->step)
		axis->step = power * (rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
	axis->low = floor(fmin(axis->low, axis->high) / axis->step) * axis->step;
	axis->high = fmax(ceil(axis->high / axis->step) * axis->step, axis->low + axis->step);
}

static double share(const struct axis *axis, double position)
{
	return (position - axis->low) / (axis->high - axis->low);
}

static void draw_rule(const struct axis *axis, bool horizontal, double position, FILE *out)
{
	double x = LEFT + (horizontal ? WIDTH * share(axis, position) : 0);
	double y = TOP + HEIGHT * (1 - (horizontal ? 0 : share(axis, position)));

	fprintf(out, "<line x1='%.1f' y1='%.1f' x2='%.1f' y2='%.1f'/>", x, y,
		horizontal ? x : LEFT + WIDTH, horizontal ? TOP : y);
	fprintf(out, "<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>\n", horizontal ? x : x - 8,
		y + (horizontal ? 18 : 4), horizontal ? "middle" : "end",
		axis->label(axis->logarithmic ? pow(10, position) : position).text);
}

static void draw_grid(const struct axis *axis, bool horizontal, FILE *out)
{
	for (long i = 0; i <= lround((axis->high - axis->low) / axis->step); i++)
		draw_rule(axis, horizontal, axis->low + (double)i * axis->step, out);
	if (axis->landmark > 0)
		draw_rule(axis, horizontal, axis->landmark, out);
}

static void draw_curve(const struct plot *plot, const struct curve *curve, size_t index, bool minor,
		       FILE *out)
{
	double x = 0, y = 0;

	if (!curve->count)
		return;
	fprintf(out, "<polyline class='c%zu%s' points='", index % COLORS, minor ? " minor" : "");
	for (size_t i = 0; i < curve->count; i++) {
		x = LEFT + WIDTH * share(&plot->x, curve->x[i]);
		y = TOP + HEIGHT * (1 - share(&plot->y, along(&plot->y, curve->y[i])));
		fprintf(out, "%.1f,%.1f ", x, y);
	}
	fprintf(out, "'/><circle class='c%zu' cx='%.1f' cy='%.1f' r='2.5'/>\n", index % COLORS, x,
		y);
}

static void put_name(const struct report *report, size_t index, FILE *out)
{
	const struct result *result = report->results[index];

	fprintf(out, "<span class='c%zu'>&#9632;</span>&nbsp;", index % COLORS);
	put_text(result->job->name, AS_HTML, out);
	if (result->clones > 1)
		fprintf(out, " (%u&nbsp;jobs)", result->clones);
	else if (result->job->numjobs > 1)
		fprintf(out, " #%u", result->clone + 1);
}

static void draw_plot(const struct report *report, struct plot plot, FILE *out)
{
	struct curve curve;

	for (size_t i = 0; i < 2 * report->count; i++) {
		curve.count = 0;
		plot.trace(report->results[i / 2], i % 2, &curve);
		for (size_t at = 0; at < curve.count; at++) {
			widen(&plot.x, curve.x[at]);
			widen(&plot.y, curve.y[at]);
		}
	}
	round_out(&plot.x);
	round_out(&plot.y);

	fprintf(out, "<h2>%s</h2><p>%s</p>\n<svg role='img' aria-label='%s' viewBox='0 0 %d %d'>\n",
		plot.title, plot.caption, plot.title, LEFT + WIDTH + 40, TOP + HEIGHT + 28);
	draw_grid(&plot.x, true, out);
	draw_grid(&plot.y, false, out);
	for (size_t i = 0; i < 2 * report->count; i++) {
		curve.count = 0;
		plot.trace(report->results[i / 2], i % 2, &curve);
		draw_curve(&plot, &curve, i / 2, i % 2, out);
	}
	fputs("</svg>\n<div>", out);
	for (size_t i = 0; i < report->count; i++) {
		fputs("<span class='key'>", out);
		put_name(report, i, out);
		fputs("</span> ", out);
	}
	fputs("</div>\n", out);
}

static void put_table(const struct report *report, FILE *out)
{
	static const double percents[] = { 50, 90, 99, 99.9, 100 };

	fputs("<div class='table'><table><tr><th>Job<th>Engine<th>Answered<th>Errors<th>Per second"
	      "<th>p50<th>p90<th>p99<th>p99.9<th>Max\n",
	      out);
	for (size_t i = 0; i < report->count; i++) {
		const struct stats *stats = &report->results[i]->stats;

		fputs("<tr><th>", out);
		put_name(report, i, out);
		fprintf(out, "<td>%s<td>%" PRIu64 "<td>%" PRIu64 "<td>%s",
			report->results[i]->job->engine->name, stats->answered, stats_errors(stats),
			human_count(stats_per_second(stats, stats->answered)).text);
		for (size_t at = 0; at < ARRAY_SIZE(percents); at++) {
			double time = (double)weft_histogram_percentile(&stats->lat, percents[at]);

			fprintf(out, "<td>%s", stats->lat.count ? human_time(time).text : "-");
		}
		fputc('\n', out);
	}
	fputs("</table></div>\n", out);
}

static void put_note(const struct report *report, size_t index, const char *class, const char *text,
		     FILE *out)
{
	if (!text)
		return;
	fprintf(out, "<p class='%s'><b>", class);
	put_name(report, index, out);
	fputs(":</b> ", out);
	put_text(text, AS_HTML, out);
	fputs("</p>\n", out);
}

static const char *finding(const struct result *result)
{
	if (!result->found_rate)
		return NULL;
	return keep_printf("%" PRIu64
			   " requests a second is the highest rate found with %g%% within %s",
			   result->found_rate, result->job->latency_percentile,
			   human_time((double)result->job->latency_target).text);
}

static void put_notes(const struct report *report, size_t index, FILE *out)
{
	const struct result *result = report->results[index];

	put_note(report, index, "", finding(result), out);
	put_note(report, index, "note", result_warning(result), out);
	for (size_t kind = 0; kind < ERROR_KINDS; kind++)
		put_note(report, index, "note", stats_describe_errors(&result->stats, kind), out);
}

static void put_options(const struct job *job, FILE *out)
{
	fputs("<dt>", out);
	put_text(job->name, AS_HTML, out);
	fputs("<dd>", out);
	put_text(job->description ?: "", AS_HTML, out);
	fputs("<div><code>", out);
	for (const struct weft_option *option = job_options; option->name; option++) {
		const char *value = job_shown_value(job, option);

		if (value && value != job->name && value != job->description)
			put_text(keep_printf("%s=%s ", option->name, value), AS_HTML, out);
	}
	fputs("</code></div>\n", out);
}

static bool has_latencies(const struct report *report)
{
	for (size_t i = 0; i < report->count; i++) {
		if (report->results[i]->stats.lat.count)
			return true;
	}
	return false;
}

void report_html(const struct report *report, FILE *out)
{
	const struct axis time = { .high = duration(report), .label = human_time };
	const struct axis latency = {
		.low = INFINITY, .step = 1, .logarithmic = true, .label = human_time
	};
	const struct plot plots[] = {
		{ "Latency by percentile",
		  "From when each request was due. Dashed, for a job with a rate: from when it was sent.",
		  trace_percentiles,
		  { .step = 1, .label = label_nines, .landmark = log10(2) },
		  latency },
		{ "Rate over time",
		  "Requests ended each second, ramp included. Dashed: errors.",
		  trace_rate,
		  time,
		  { .label = human_count } },
		{ "Latency over time", "The mean. Dashed: the worst.", trace_latency, time,
		  latency },
	};
	struct tm local;
	char date[64];

	strftime(date, sizeof(date), "%F %T %Z", localtime_r(&report->began, &local));
	fprintf(out,
		"<!doctype html>\n<html lang='en'><meta charset='utf-8'>"
		"<meta name='viewport' content='width=device-width'><title>weft-load, %s</title>\n"
		"<style>%s</style>\n<h1>Load test</h1><p>weft-load %s, %s%s</p>\n",
		date, style, WEFT_VERSION, date, report->signal ? ", interrupted" : "");
	put_table(report, out);
	for (size_t i = 0; i < report->count; i++)
		put_notes(report, i, out);
	for (size_t i = 0; i < ARRAY_SIZE(plots) && has_latencies(report); i++)
		draw_plot(report, plots[i], out);
	fputs("<h2>Jobs</h2><dl>\n", out);
	for (size_t i = 0; i < report->count; i++) {
		if (!report->results[i]->clone)
			put_options(report->results[i]->job, out);
	}
	fputs("</dl></html>\n", out);
}
