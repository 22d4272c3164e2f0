#include "mlpf/data/toy.h"
#include "support/testing.h"

#include <pthread.h>
#include <string.h>

static bool same_table(const ptk_table *a, const ptk_table *b)
{
    return a->rows == b->rows && a->cols == b->cols &&
           memcmp((const void *)a->values, (const void *)b->values, (size_t)(a->rows * a->cols) * sizeof(float)) == 0;
}

static bool same_event(const ptk_event *a, const ptk_event *b)
{
    return same_table(&a->x, &b->x) && same_table(&a->ytarget, &b->ytarget) && same_table(&a->ycand, &b->ycand) &&
           same_table(&a->genjets, &b->genjets) && same_table(&a->targetjets, &b->targetjets) && a->genmet == b->genmet;
}

static void the_key_alone_decides_the_event(void **state)
{
    (void)state;
    const ptk_detector detectors[] = {PTK_DETECTOR_CMS, PTK_DETECTOR_CLIC};
    ptk_event reused = {0};
    for (int i = 0; i < PTK_COUNT(detectors); i++) {
        ptk_event fresh = {0};
        assert_ok(ptk_toy_generate(detectors[i], UINT64_MAX, &fresh));
        assert_ok(ptk_toy_generate(detectors[i], 0, &reused));
        assert_false(same_table(&fresh.x, &reused.x));
        assert_ok(ptk_toy_generate(detectors[i], UINT64_MAX, &reused));
        assert_true(same_event(&fresh, &reused));
        ptk_event_release(&fresh);
    }
    ptk_event_release(&reused);
}

typedef struct job {
    ptk_detector detector;
    ptk_status status;
    ptk_event event;
} job;

static void *run_job(void *argument)
{
    job *self = argument;
    self->status = ptk_toy_generate(self->detector, 7, &self->event);
    return NULL;
}

static void threads_make_the_same_events_as_one(void **state)
{
    (void)state;
    job jobs[] = {{.detector = PTK_DETECTOR_CMS},
                  {.detector = PTK_DETECTOR_CMS},
                  {.detector = PTK_DETECTOR_CLIC},
                  {.detector = PTK_DETECTOR_CLIC}};
    pthread_t threads[PTK_COUNT(jobs)];
    for (int i = 0; i < PTK_COUNT(jobs); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_job, &jobs[i]), 0);
    for (int i = 0; i < PTK_COUNT(jobs); i++) {
        job alone = {.detector = jobs[i].detector};
        run_job(&alone);
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        assert_true(alone.status == PTK_OK && jobs[i].status == PTK_OK && same_event(&alone.event, &jobs[i].event));
        ptk_event_release(&alone.event);
        ptk_event_release(&jobs[i].event);
    }
}

static void other_detectors_are_refused(void **state)
{
    (void)state;
    ptk_event event = {0};
    assert_fails(ptk_toy_generate(PTK_DETECTOR_CLD_HITS, 0, &event), PTK_ERR_ARGUMENT, "cld_hits; choose clic or cms");
    assert_fails(ptk_toy_generate(PTK_DETECTOR_UNKNOWN, 0, &event), PTK_ERR_ARGUMENT, "unknown");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_key_alone_decides_the_event),
        cmocka_unit_test(threads_make_the_same_events_as_one),
        cmocka_unit_test(other_detectors_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
