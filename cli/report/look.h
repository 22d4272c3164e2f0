/* How a series is drawn, in any kind of plot and in its legend. */
#pragma once

#include "report/plot.h"

/* Opens a group with its colour, which the caller closes. */
void begin_look(ptk_byte_buffer *out, const series *own);
/* Opens the data of a path with its dashes. */
void begin_line(ptk_byte_buffer *out, const series *own);
void draw_marker(ptk_byte_buffer *out, const series *own, double x, double y, double radius, bool is_hollow);
bool has_line(const series *own);
bool has_markers(const series *own);
/* Below the frame, where it hides no data. Returns where the picture ends; without `out` it only measures. */
double draw_legend(ptk_byte_buffer *out, const plot *own, double frame_bottom);
