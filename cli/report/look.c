#include "report/look.h"

#include "base/arithmetic.h"
#include "report/markup.h"

enum {
    LEFT = 88,
    WIDTH = PICTURE_WIDTH - LEFT - 28,
    LEGEND_GAP = 74,
    LEGEND_ROW = 22,
    KEY_WIDTH = 34,
    MARKER_RADIUS = 4
};

typedef struct look {
    const char *colour, *marker, *dashes;
} look;

static look look_of(int number)
{
    /* Okabe and Ito's palette, without its yellow. The counts have no common factor, so 30 looks differ. */
    static const char *const COLOURS[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};
    static const char *const MARKERS_FROM_CENTRE[] = {"m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0z", "m0-5.5l5 9h-10z",
                                                      "m0-5.5l5.5 5.5-5.5 5.5-5.5-5.5z", "m0 5.5l5-9h-10z",
                                                      "m-1.7-5h3.4v3.3h3.3v3.4h-3.3v3.3h-3.4v-3.3h-3.3v-3.4h3.3z"};
    static const char *const DASHES[] = {"none", "9 3", "2 2", "9 3 2 3", "5 5"};
    if (number == LOOK_BLACK)
        return (look){"#000", "m-4-4h8v8h-8z", "6 3"};
    if (number == LOOK_GREY)
        return (look){"#888", "m-5.5-2.5h11v5h-11z", "2 3"};
    return (look){COLOURS[number % PTK_COUNT(COLOURS)], MARKERS_FROM_CENTRE[number % PTK_COUNT(MARKERS_FROM_CENTRE)],
                  DASHES[number % PTK_COUNT(DASHES)]};
}

void begin_look(ptk_byte_buffer *out, const series *own)
{
    const char *colour = look_of(own->look).colour;
    put_markup(out, "<g stroke=\"%s\" fill=\"%s\" stroke-width=\"%s\"%s>", colour, colour,
               own->style == BUBBLES ? "0.8" : "1.6", own->style == BUBBLES ? " fill-opacity=\"0.45\"" : "");
}

void begin_line(ptk_byte_buffer *out, const series *own)
{
    put_markup(out, "<path fill=\"none\" stroke-width=\"2\" stroke-dasharray=\"%s\" d=\"", look_of(own->look).dashes);
}

void draw_marker(ptk_byte_buffer *out, const series *own, double x, double y, double radius, bool is_hollow)
{
    if (own->style == RINGS)
        put_markup(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" fill=\"none\" stroke-dasharray=\"%s\"/>", x, y,
                   radius, look_of(own->look).dashes);
    else if (own->style == BUBBLES)
        put_markup(out, "<path transform=\"translate(%.1f %.1f)scale(%.2f)\" d=\"M0 0%s\"/>", x, y,
                   radius / MARKER_RADIUS, look_of(own->look).marker);
    else
        put_markup(out, "<path d=\"M%.1f %.1f%s\"%s/>", x, y, look_of(own->look).marker,
                   is_hollow ? " fill=\"#fff\"" : "");
}

bool has_line(const series *own)
{
    return own->style == LINE || own->style == LINE_WITH_MARKERS || own->style == STEPS;
}

bool has_markers(const series *own)
{
    return own->style != STEPS && (own->style != LINE || own->count == 1);
}

static void draw_key(ptk_byte_buffer *out, const series *own, double x, double y)
{
    begin_look(out, own);
    if (has_line(own)) {
        begin_line(out, own);
        put_markup(out, "M%.1f %.1fh%d\"/>", x, y, KEY_WIDTH - 6);
    }
    if (has_markers(own))
        draw_marker(out, own, x + (KEY_WIDTH - 6) / 2.0, y, own->style == RINGS ? 8 : 5, false);
    put_markup(out, "</g>");
    put_label(out, (lettering){x + KEY_WIDTH, y + 5, 15, "start", .room = WIDTH - KEY_WIDTH}, own->name);
}

double draw_legend(ptk_byte_buffer *out, const plot *own, double frame_bottom)
{
    double x = LEFT, y = frame_bottom + LEGEND_GAP;
    for (const series *s = own->series; s < own->series + own->count; s++) {
        if (!s->name)
            continue;
        const double width = KEY_WIDTH + label_width(s->name, 15);
        if (x > LEFT && x + width > PICTURE_WIDTH) {
            x = LEFT;
            y += LEGEND_ROW;
        }
        if (out)
            draw_key(out, s, x, y);
        x += width + 16;
    }
    return y + LEGEND_ROW - 4;
}
