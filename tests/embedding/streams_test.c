/* The stand-in driver runs work only when the host waits for it, and refuses two streams that race. So these fail there
 * if a call waits, or if it is not ordered against the caller's stream. */
#include "backends/gpu/device.h"
#include "fixture.h"

#include <string.h>

/* A copy on the caller's stream brings the features, and another takes the results, with no wait in between. */
static void a_call_lies_within_the_callers_stream(void **state)
{
    (void)state;
    ptk_mlpf *model = open_model(save_model(test_models[0]), NULL);
    ptk_mlpf_context *context = create_context(model, (ptk_mlpf_context_options){.events = 2, .elements = 30});
    sample got = DRAW_SAMPLE(model, 20, 7), want = DRAW_SAMPLE(model, 20, 7);
    assert_ok(run_on_device(context, &want));

    ptk_buffer *pinned;
    assert_ok(ptk_buffer_create(test_device, PTK_MEMORY_PINNED, feature_bytes(&want), &pinned));
    memcpy(ptk_buffer_host(pinned), want.features, feature_bytes(&want));
    memset(got.features, 0, feature_bytes(&got));
    device_sample d = upload_sample(&got);
    d.call.stream = ptk_gpu_stream(d.queue);
    assert_ok(ptk_copy(d.queue, (ptk_view){d.features, 0}, (ptk_view){pinned, 0}, feature_bytes(&want)));
    assert_ok(ptk_mlpf_start(context, &d.call));
    assert_ok(download_outputs(&d, &got));
    assert_same_outputs(&got, &want);
    bool ended;
    assert_ok(ptk_mlpf_test(context, &ended));
    assert_true(ended);

    ptk_buffer_destroy(pinned);
    device_sample_release(&d);
    sample_release(&got);
    sample_release(&want);
    ptk_mlpf_context_destroy(context);
    ptk_mlpf_close(model);
}

/* Work that the caller left on its stream is still pending after the call has started. */
static void starting_waits_for_nothing(void **state)
{
    (void)state;
    if (!strstr(ptk_device_describe(test_device)->name, "emulated"))
        skip(); /* a real GPU may well have finished */
    ptk_mlpf *model = open_model(save_model(test_models[1]), NULL);
    ptk_mlpf_context *context = create_context(model, (ptk_mlpf_context_options){.elements = 30});
    sample s = DRAW_SAMPLE(model, 20);
    device_sample d = upload_sample(&s);
    ptk_queue_event *earlier;
    assert_ok(ptk_queue_event_create(test_device, &earlier));
    ptk_mlpf_call calls[] = {d.call, call_on_host(&s), d.call};
    for (ptk_mlpf_call *call = calls; call < calls + PTK_COUNT(calls); call++) {
        call->stream = ptk_gpu_stream(d.queue);
        assert_ok(ptk_fill_zero(d.queue, (ptk_view){d.outputs, 0}, s.output_bytes));
        assert_ok(ptk_queue_event_record(earlier, d.queue));
        assert_ok(ptk_mlpf_start(context, call));
        bool ended;
        assert_ok(ptk_queue_event_query(earlier, &ended));
        assert_false(ended);
        assert_ok(ptk_mlpf_test(context, &ended));
        assert_false(ended);
        assert_ok(ptk_mlpf_wait(context));
    }
    ptk_queue_event_destroy(earlier);
    device_sample_release(&d);
    sample_release(&s);
    ptk_mlpf_context_destroy(context);
    ptk_mlpf_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_lies_within_the_callers_stream),
        cmocka_unit_test(starting_waits_for_nothing),
    };
    return cmocka_run_group_tests(tests, open_test_device, close_test_device);
}
