#include "report/look.h"
#include "report/markup.h"

#include <math.h>
#include <string.h>

enum { LEFT = 250, TOP = PICTURE_HEAD, WIDTH = PICTURE_WIDTH - LEFT - 28, ROW = 24 };

static axis fit_values(const plot *own)
{
    double least = own->marks_one ? 1 : INFINITY, most = own->marks_one ? 1 : -INFINITY;
    for (const series *s = own->series; s < own->series + own->count; s++) {
        for (const point *p = s->points; p < s->points + s->count; p++) {
            if (axis_can_show(&own->x, p->x)) {
                least = p->x < least ? p->x : least;
                most = p->x > most ? p->x : most;
            }
        }
    }
    return fit_axis(own->x, least, most, 0.07);
}

static double across(const axis *x, double value)
{
    return LEFT + WIDTH * fmax(0, fmin(1, place_on_axis(x, value)));
}

static void draw_rows(ptk_byte_buffer *out, const char *const *names, int rows)
{
    for (int row = 0; row < rows; row++) {
        const double y = TOP + ROW * (row + 0.5);
        put_markup(out, "<path stroke=\"#ddd\" d=\"M%d %.1fh%d\"/>", LEFT, y, WIDTH);
        put_label(out, (lettering){LEFT - 8, y + 5, SMALL_FONT_SIZE, "end", .room = LEFT - 10}, names[row]);
    }
}

static void draw_axis(ptk_byte_buffer *out, const axis *x, int bottom)
{
    tick ticks[MAX_TICKS];
    const int count = list_ticks(x, ticks);
    put_markup(out, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#000\"/>", LEFT, TOP,
               WIDTH, bottom - TOP);
    double taken = 0; /* the frame is narrow, so a long label may have to go. Powers of ten are short. */
    for (const tick *t = ticks; t < ticks + count; t++) {
        put_markup(out, "<path stroke=\"#000\" d=\"M%.1f %dv%d\"/>", across(x, t->value), bottom, *t->label ? -8 : -4);
        const double half = label_width(t->label, 15) / 2;
        if (!*t->label || (strchr(t->label, '^') == NULL && across(x, t->value) - half < taken))
            continue;
        put_formula(out, (lettering){across(x, t->value), bottom + 20, 15, .anchor = "middle"}, t->label);
        taken = across(x, t->value) + half;
    }
    put_formula(out, (lettering){LEFT + WIDTH, bottom + 45, FONT_SIZE, .anchor = "end"}, x->label);
}

/* `nudge` moves the series a little, so that equal values do not hide each other. */
static void draw_dots(ptk_byte_buffer *out, const axis *x, const series *own, double nudge)
{
    begin_look(out, own);
    for (const point *p = own->points; p < own->points + own->count; p++) {
        if (!axis_can_show(x, p->x))
            continue;
        const double y = TOP + ROW * (p->y + 0.5) + nudge;
        if (p->left < p->right)
            put_markup(out, "<path d=\"M%.1f %.1fH%.1f\"/>", axis_can_show(x, p->left) ? across(x, p->left) : LEFT, y,
                       across(x, p->right));
        draw_marker(out, own, across(x, p->x), y, 0, false);
    }
    put_markup(out, "</g>");
}

void draw_dot_plot(ptk_byte_buffer *out, const plot *own, const char *const *names, int rows)
{
    const axis x = fit_values(own);
    const int bottom = TOP + ROW * rows + 6;
    begin_picture(out, draw_legend(NULL, own, bottom), own->title, own->note);
    draw_rows(out, names, rows);
    if (own->marks_one)
        put_markup(out, "<path stroke=\"#888\" d=\"M%.1f %dV%d\"/>", across(&x, 1), TOP, bottom);
    for (size_t s = own->count; s-- > 0;)
        draw_dots(out, &x, &own->series[s], ((double)s - (double)(own->count - 1) / 2) * 12 / (double)own->count);
    draw_axis(out, &x, bottom);
    draw_legend(out, own, bottom);
    end_picture(out);
}
