ptk_add_layer(report SOURCES axis.c csv.c dot_plot.c heat_map.c look.c markup.c page.c plot.c USES ptk_io)
