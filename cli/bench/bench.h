/* The benchmarks. Each gets a context whose name includes its own, and whose words do not. */
#pragma once

#include "cli/context.h"

ptk_status bench_mlpf(context *c);
ptk_status bench_jedinet(context *c);
ptk_status bench_cosmoflow(context *c);
ptk_status bench_deepcam(context *c);
ptk_status bench_ecal(context *c);
ptk_status bench_hcal(context *c);
ptk_status bench_ops(context *c);
ptk_status bench_suite(context *c);
ptk_status bench_data(context *c);

ptk_status bench_allreduce(context *c);
ptk_status bench_reduce_scatter(context *c);
ptk_status bench_allgather(context *c);
ptk_status bench_broadcast(context *c);
ptk_status bench_alltoall(context *c);
ptk_status bench_barrier(context *c);
/* For the suite, in a job that has been joined. It appends a row for each collective at each of three sizes. */
ptk_status time_collectives(context *c, int64_t max_bytes, double seconds, json_t **rows);

ptk_status bench_pingpong(context *c);
ptk_status bench_stream(context *c);

ptk_status bench_transpose(context *c);
ptk_status bench_join(context *c);
