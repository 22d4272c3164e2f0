#include "cli/progress.h"

#include "base/arithmetic.h"
#include "base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { BAR_WIDTH = 16, PLAIN_LINES = 10, LINE_SIZE = 160 };
static const double BAR_SECONDS = 0.2, MILESTONE_SECONDS = 0.2, PLAIN_SECONDS = 60;

progress start_progress(const char *unit, int64_t total, int64_t events_per_unit)
{
    const char *terminal = getenv("TERM");
    return (progress){
        .unit = unit,
        .total = total,
        .events_per_unit = events_per_unit,
        .on_terminal = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
        .first = -1,
        .started = ptk_seconds(),
    };
}

static void describe(const progress *p, double now, char line[LINE_SIZE])
{
    char loss[32] = "";
    if (p->loss_count)
        snprintf(loss, sizeof loss, "  loss %.4f", p->loss_sum / (double)p->loss_count);
    const double rate = (double)(p->done - p->first) / fmax(now - p->started, 1e-9);
    const int64_t left = llround((double)(p->total - p->done) / rate);
    const double events = rate * (double)p->events_per_unit;
    snprintf(line, LINE_SIZE, "%s %" PRId64 "/%" PRId64 "%s  %.*f events/s  %" PRId64 ":%02d:%02d left", p->unit,
             p->done, p->total, loss, events < 100 ? 2 : 0, events, left / 3600, (int)(left / 60 % 60),
             (int)(left % 60));
}

/* A line that wraps could not be drawn over. */
static void draw_bar(progress *p, const char *text)
{
    struct winsize size;
    const int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    char bar[BAR_WIDTH + 1] = {0}, line[2 * LINE_SIZE];
    for (int at = 0; at < BAR_WIDTH; at++)
        bar[at] = at < BAR_WIDTH * p->done / p->total ? '#' : '.';
    snprintf(line, sizeof line, "[%s] %s", bar, text);
    fprintf(stderr, "\r%.*s\033[K%s", columns - 1, line, p->done == p->total ? "\n" : "");
    fflush(stderr);
    p->bar_is_drawn = p->done < p->total;
}

void update_progress(progress *p, int64_t done, double loss)
{
    const double now = ptk_seconds();
    const bool is_first = p->first < 0;
    p->done = done;
    if (is_first)
        p->first = done - 1;
    if (!isnan(loss)) {
        p->loss_sum += loss;
        p->loss_count++;
    }
    const bool is_milestone = done % ptk_ceil_div(p->total, PLAIN_LINES) == 0;
    const double interval = p->on_terminal ? BAR_SECONDS : is_milestone ? MILESTONE_SECONDS : PLAIN_SECONDS;
    const bool is_due = now - p->shown >= interval;
    if (!is_due && !is_first && done < p->total)
        return;
    char line[LINE_SIZE];
    describe(p, now, line);
    if (p->on_terminal)
        draw_bar(p, line);
    else
        fprintf(stderr, "%s\n", line);
    p->shown = now;
    p->loss_sum = 0;
    p->loss_count = 0;
}

void clear_progress(progress *p)
{
    if (p->bar_is_drawn) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    p->bar_is_drawn = false;
}
