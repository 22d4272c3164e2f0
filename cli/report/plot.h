/* Plots as SVG. They know nothing of what they show. */
#pragma once

#include "io/buffer.h"
#include "report/axis.h"

/* What is NaN, or has no place on its axis, is not drawn. */
typedef struct point {
    double x, y;
    double left, right;  /* its bin */
    double lower, upper; /* its error bar; without one a marker is hollow */
    double radius;       /* of a bubble or a ring, in pixels */
} point;

typedef enum series_style { MARKERS, LINE, LINE_WITH_MARKERS, STEPS, BUBBLES, RINGS } series_style;

/* Looks from 0 on differ in colour, marker and dashes, so that no reader needs the colour. Two are for references. */
enum { LOOK_BLACK = -1, LOOK_GREY = -2 };

typedef struct series {
    const char *name; /* NULL keeps it out of the legend */
    series_style style;
    int look;
    const point *points;
    size_t count;
} series;

typedef struct plot {
    const char *title, *note;
    axis x, y;
    const series *series;
    size_t count;
    bool marks_one;       /* with a line at y = 1 */
    const char *if_empty; /* stands in the frame if no point does */
} plot;

/* A point with nothing but its place. */
point point_at(double x, double y);
void draw_plot(ptk_byte_buffer *out, const plot *own);
/* Values along x in named rows. A point's y is its row's number, `left` and `right` are its error bar, and `marks_one`
 * marks x = 1. */
void draw_dot_plot(ptk_byte_buffer *out, const plot *own, const char *const *names, int rows);

typedef struct heat_map {
    const char *title, *note, *across, *down;
    int size;
    const char *const *names; /* of both the rows and the columns */
    const double *shares;     /* by rows, from 0 to 1, or NaN */
} heat_map;

void draw_heat_map(ptk_byte_buffer *out, const heat_map *own);
