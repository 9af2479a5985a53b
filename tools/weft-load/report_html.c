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

static const char style[] =
	":root{color-scheme:light dark}"
	"body{font:15px/1.5 system-ui,sans-serif;max-width:900px;margin:2em auto;padding:0 1em}"
	"h1{margin-bottom:0}h2{font-size:1.1em;margin:2em 0 0}h1+p,h2+p{margin-top:0;opacity:.7}"
	"table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}"
	"th,td{text-align:right;padding:.3em .6em;border-bottom:1px solid #8884}"
	"th:first-child{text-align:left;overflow-wrap:anywhere}.key{margin-right:1.2em}"
	".note{border-left:4px solid #d55e00;padding-left:.8em;overflow-wrap:anywhere}"
	"svg{width:100%;font-size:12px}text{fill:currentColor;opacity:.75}line{stroke:#8884}"
	"polyline{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round}"
	"circle{fill:currentColor}.minor{stroke-dasharray:4 3;stroke-width:1.2}"
	".c0{color:#2f7ed8}.c1{color:#e08600}.c2{color:#009e73}.c3{color:#cc5fa0}"
	".c4{color:#8a6ee0}.c5{color:#d94a3d}.c6{color:#2aa9c9}.c7{color:#8c8c30}";

/* Values are spaced evenly from @low to @high, or their logarithms are. */
struct axis {
	double low, high, step;
	bool logarithmic;
	struct human (*label)(double value);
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

static void put_text(const char *text, FILE *out)
{
	for (; *text; text++)
		fprintf(out, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
}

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

/* Leaves out the last point, which is only partly filled, unless it is the only one. */
static size_t whole_points(const struct series *series)
{
	size_t last = SERIES_POINTS - 1;

	while (last && !series->points[last].count && !series->points[last].errors)
		last--;
	return last ?: 1;
}

static void trace_rate(const struct result *result, bool minor, struct curve *curve)
{
	const struct series *series = &result->series;
	double span = ldexp(1, (int)series->shift);

	if (minor && !stats_errors(&result->stats))
		return;
	for (size_t i = 0; i < whole_points(series); i++)
		add(curve, ((double)i + 0.5) * span,
		    (double)(minor ? series->points[i].errors : series->points[i].count) *
			    WEFT_SEC / span);
}

static void trace_latency(const struct result *result, bool minor, struct curve *curve)
{
	for (size_t i = 0; i < SERIES_POINTS; i++) {
		const struct point *point = &result->series.points[i];

		if (point->count)
			add(curve, ldexp((double)i + 0.5, (int)result->series.shift),
			    (double)(minor ? point->lat_max : point->lat_sum / point->count));
	}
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

static void draw_grid(const struct axis *axis, bool horizontal, FILE *out)
{
	for (long i = 0; i <= lround((axis->high - axis->low) / axis->step); i++) {
		double position = axis->low + (double)i * axis->step;
		double x = LEFT + (horizontal ? WIDTH * share(axis, position) : 0);
		double y = TOP + HEIGHT * (1 - (horizontal ? 0 : share(axis, position)));

		fprintf(out, "<line x1='%.1f' y1='%.1f' x2='%.1f' y2='%.1f'/>", x, y,
			horizontal ? x : LEFT + WIDTH, horizontal ? TOP : y);
		fprintf(out, "<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>\n",
			horizontal ? x : x - 8, y + (horizontal ? 18 : 4),
			horizontal ? "middle" : "end",
			axis->label(axis->logarithmic ? pow(10, position) : position).text);
	}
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
	fprintf(out, "<span class='c%zu'>&#9632;</span>&nbsp;", index % COLORS);
	put_text(report->results[index]->job->name, out);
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

	fputs("<table><tr><th>Job<th>Engine<th>Answered<th>Errors<th>Per second"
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
	fputs("</table>\n", out);
}

static void put_note(const struct result *result, const char *class, const char *text, FILE *out)
{
	if (!text)
		return;
	fprintf(out, "<p class='%s'><b>", class);
	put_text(result->job->name, out);
	fputs(":</b> ", out);
	put_text(text, out);
	fputs("</p>\n", out);
}

static void put_notes(const struct result *result, FILE *out)
{
	put_note(result, "", result->job->description, out);
	put_note(result, "note", result_warning(result), out);
	for (size_t kind = 0; kind < ERROR_KINDS; kind++)
		put_note(result, "note", stats_describe_errors(&result->stats, kind), out);
}

void report_html(const struct report *report, FILE *out)
{
	const struct axis time = { .label = human_time };
	const struct axis latency = { INFINITY, 0, 1, true, human_time };
	const struct plot plots[] = {
		{ "Latency by percentile",
		  "From when each request was due. Dashed, for a job with a rate: from when it was sent.",
		  trace_percentiles,
		  { .step = 1, .label = label_nines },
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
		put_notes(report->results[i], out);
	for (size_t i = 0; i < ARRAY_SIZE(plots); i++)
		draw_plot(report, plots[i], out);
	fputs("</html>\n", out);
}
