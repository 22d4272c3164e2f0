#include "report/plot.h"

#include "report/look.h"
#include "report/markup.h"

#include <math.h>

enum { LEFT = 88, TOP = PICTURE_HEAD, WIDTH = PICTURE_WIDTH - LEFT - 28, HEIGHT = 340, BOTTOM = TOP + HEIGHT };

/* Drawing happens in a viewport of the frame's size, which clips it. */
typedef struct canvas {
    ptk_byte_buffer *out;
    axis x, y;
} canvas;

point point_at(double x, double y)
{
    return (point){x, y, NAN, NAN, NAN, NAN, 0};
}

static double across(const canvas *c, double x)
{
    return WIDTH * place_on_axis(&c->x, x);
}

static double down(const canvas *c, double y)
{
    return HEIGHT * (1 - place_on_axis(&c->y, y));
}

static bool is_shown(const canvas *c, const point *p)
{
    return axis_can_show(&c->x, p->x) && axis_can_show(&c->y, p->y);
}

static bool has_bin(const point *p)
{
    return p->left < p->right;
}

static bool has_error(const point *p)
{
    return p->lower <= p->upper;
}

typedef struct extent {
    double least, most;
} extent;

static void include(extent *range, const axis *own, double a, double b)
{
    for (int i = 0; i < 2; i++) {
        if (axis_can_show(own, i ? b : a))
            *range = (extent){fmin(range->least, i ? b : a), fmax(range->most, i ? b : a)};
    }
}

/* Empty bins count on the x axis, so that a gap shows. Returns whether there is a point to draw. */
static bool fit_axes(canvas *c, const plot *own)
{
    extent x = {INFINITY, -INFINITY}, y = x;
    bool has_bins = false, has_points = false;
    for (const series *s = own->series; s < own->series + own->count; s++) {
        for (size_t i = 0; i < s->count; i++) {
            const point *p = &s->points[i];
            has_bins |= has_bin(p);
            include(&x, &c->x, p->left, p->right);
            if (!is_shown(c, p))
                continue;
            has_points = true;
            include(&x, &c->x, p->x, NAN);
            include(&y, &c->y, p->y, own->marks_one ? 1 : NAN);
            include(&y, &c->y, p->lower, p->upper);
        }
    }
    c->x = fit_axis(c->x, x.least, x.most, has_bins ? 0 : 0.04);
    c->y = fit_axis(c->y, y.least, y.most, 0.07);
    return has_points;
}

static void draw_ticks(const canvas *c, bool is_vertical)
{
    tick ticks[MAX_TICKS];
    const int count = list_ticks(is_vertical ? &c->y : &c->x, ticks);
    put_markup(c->out, "<path stroke=\"#000\" d=\"");
    for (const tick *t = ticks; t < ticks + count; t++) {
        const int length = *t->label ? 9 : 4;
        if (is_vertical)
            put_markup(c->out, "M%d %.1fh%d", LEFT, TOP + down(c, t->value), length);
        else
            put_markup(c->out, "M%.1f %dv%d", LEFT + across(c, t->value), BOTTOM, -length);
        put_markup(c->out, is_vertical ? "m%d 0h%d" : "m0 -%dv-%d", (is_vertical ? WIDTH : HEIGHT) - 2 * length,
                   length);
    }
    put_markup(c->out, "\"/>");
    for (const tick *t = ticks; t < ticks + count; t++) {
        if (*t->label && is_vertical)
            put_formula(c->out, (lettering){LEFT - 6, TOP + down(c, t->value) + 5, 15, .anchor = "end"}, t->label);
        else if (*t->label)
            put_formula(c->out, (lettering){LEFT + across(c, t->value), BOTTOM + 20, 15, .anchor = "middle"}, t->label);
    }
}

static void draw_frame(const canvas *c)
{
    put_markup(c->out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#000\"/>", LEFT, TOP,
               WIDTH, HEIGHT);
    draw_ticks(c, false);
    draw_ticks(c, true);
    put_formula(c->out, (lettering){LEFT + WIDTH, BOTTOM + 45, FONT_SIZE, .anchor = "end"}, c->x.label);
    put_formula(c->out, (lettering){22, TOP, FONT_SIZE, "end", .turn = -90}, c->y.label);
}

static void draw_line(const canvas *c, const series *own)
{
    begin_line(c->out, own);
    char pen = 'M';
    for (const point *p = own->points; p < own->points + own->count; p++) {
        /* An empty bin of a histogram on a logarithmic axis lies below the frame. */
        if (own->style == STEPS && has_bin(p) && !isnan(p->y))
            put_markup(c->out, "%c%.1f %.1fH%.1f", pen, across(c, p->left), down(c, p->y), across(c, p->right));
        else if (is_shown(c, p))
            put_markup(c->out, "%c%.1f %.1f", pen, across(c, p->x), down(c, p->y));
        else
            pen = 0;
        pen = pen ? 'L' : 'M';
    }
    put_markup(c->out, "\"/>");
}

/* `nudge` moves the series a little, so that its error bars do not hide another's. */
static void draw_bars(const canvas *c, const series *own, double nudge)
{
    put_markup(c->out, "<path stroke-width=\"1.3\" d=\"");
    for (const point *p = own->points; p < own->points + own->count; p++) {
        if (is_shown(c, p) && has_error(p))
            put_markup(c->out, "M%.1f %.1fV%.1f", across(c, p->x) + nudge, down(c, p->lower), down(c, p->upper));
        if (is_shown(c, p) && has_bin(p) && own->style == MARKERS)
            put_markup(c->out, "M%.1f %.1fH%.1f", across(c, p->left), down(c, p->y), across(c, p->right));
    }
    put_markup(c->out, "\"/>");
}

static void draw_series(const canvas *c, const series *own, double nudge)
{
    if (own->count == 0)
        return;
    begin_look(c->out, own);
    if (has_line(own))
        draw_line(c, own);
    draw_bars(c, own, nudge);
    for (const point *p = own->points; has_markers(own) && p < own->points + own->count; p++)
        if (is_shown(c, p))
            draw_marker(c->out, own, across(c, p->x) + nudge, down(c, p->y), p->radius,
                        own->style == MARKERS && !has_error(p));
    put_markup(c->out, "</g>");
}

static void draw_data(const canvas *c, const plot *own)
{
    put_markup(c->out, "<svg x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\">", LEFT, TOP, WIDTH, HEIGHT);
    if (own->marks_one)
        put_markup(c->out, "<path stroke=\"#bbb\" d=\"M0 %.1fH%d\"/>", down(c, 1), WIDTH);
    const double spacing = fmin(5, 30 / (double)own->count);
    int marked = 0;
    for (size_t s = 0; s < own->count; s++)
        marked += own->series[s].style == MARKERS;
    for (size_t s = own->count; s-- > 0;) { /* the first on top */
        const double nudge =
            own->series[s].style == MARKERS && marked > 1 ? ((double)s - (double)(own->count - 1) / 2) * spacing : 0;
        draw_series(c, &own->series[s], nudge);
    }
    put_markup(c->out, "</svg>");
}

void draw_plot(ptk_byte_buffer *out, const plot *own)
{
    canvas c = {out, own->x, own->y};
    const bool has_points = fit_axes(&c, own);
    begin_picture(out, draw_legend(NULL, own, BOTTOM), own->title, own->note);
    if (has_points)
        draw_data(&c, own);
    else
        put_label(out, (lettering){LEFT + WIDTH / 2.0, TOP + HEIGHT / 2.0, FONT_SIZE, "middle", .colour = "#444"},
                  own->if_empty ? own->if_empty : "No entries");
    draw_frame(&c);
    draw_legend(out, own, BOTTOM);
    end_picture(out);
}
