/* The man page and completion, against --help and in real shells. */
#include "io/file.h"
#include "support/testing.h"
#include "test_files.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The output of a line of shell, which must succeed. */
static const char *output_of(const char *line)
{
    static char text[1 << 18];
    FILE *pipe = popen(line, "r");
    assert_non_null(pipe);
    const size_t size = fread(text, 1, sizeof text - 1, pipe);
    text[size] = '\0';
    if (pclose(pipe) != 0 || size == sizeof text - 1)
        test_fail("`%s` failed: %s", line, text);
    return test_text("%s", text);
}
#define SHELL(...) output_of(test_text(__VA_ARGS__))

static void need(const char *program)
{
    if (system(test_text("command -v %s >/dev/null", program)) != 0)
        skip();
}

/* Cuts the next line off `text`. Gives NULL at the end. */
static char *take_line(char **text)
{
    return **text ? strsep(text, "\n") : NULL;
}

/* The first word of each entry of the list that --help shows. */
static char *listed_in_help(const char *command)
{
    return (char *)SHELL("partikern %s --help | sed -n '/Example:/q; s/^  \\([^ ]*\\) .*/\\1/p'", command);
}

static int check_options(const char *command, const char *page)
{
    const char *start = strstr(page, test_text(".SS partikern %s\n", command));
    if (!start)
        test_fail("the page lacks %s", command);
    const char *end = strstr(start + 1, "\n.SS ");
    const char *section = end ? test_text("%.*s", (int)(end - start), start) : start;
    const char *offered = SHELL("partikern __complete %s --", command);
    int count = 0;
    for (char *rest = listed_in_help(command), *name; (name = take_line(&rest)); count++) {
        assert_contains(section, test_text("\\f%c%s\\fR", name[0] == '-' ? 'B' : 'I', name));
        if (name[0] == '-')
            assert_contains(offered, test_text("\n%s\t", name));
    }
    return count;
}

static void the_page_and_completion_have_every_option_of_every_command(void **state)
{
    (void)state;
    const char *page = SHELL("partikern __manual | sed 's/\\\\-/-/g'");
    int count = 0;
    for (char *commands = listed_in_help(""), *name; (name = take_line(&commands));) {
        assert_contains(SHELL("partikern __complete ''"), test_text("\n%s\t", name));
        if (strcmp(name, "bench") != 0 && strcmp(name, "simulate") != 0) {
            count += check_options(name, page);
            continue;
        }
        for (char *members = listed_in_help(name), *member; (member = take_line(&members));)
            count += check_options(test_text("%s %s", name, member), page);
    }
    assert_true(count > 200);
}

static void the_page_passes_mandoc(void **state)
{
    (void)state;
    need("mandoc");
    assert_string_equal(SHELL("cmake -DPROGRAM=partikern -DVERSION=1 -DPAGE=page.1 -P '%s' && mandoc -Tlint page.1",
                              test_source_path("cli/manual/write_page.cmake")),
                        "");
}

static void a_program_that_cannot_run_leaves_a_word_and_no_page(void **state)
{
    (void)state;
    test_write_text("stale.1", "");
    assert_contains(
        SHELL("cmake -DPROGRAM=false -DPAGE=stale.1 -P '%s' 2>&1", test_source_path("cli/manual/write_page.cmake")),
        "The man page is left out");
    assert_false(ptk_path_exists("stale.1"));
}

static void completion_follows_the_words_as_the_parser_would(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"train mlpf --dtype ''", "words fp32 bf16 fp16 "},
        {"train --seed 1 --force ''", "words mlpf jedinet cosmoflow deepcam "},
        {"train --seed=1 ''", "words mlpf jedinet cosmoflow deepcam "},
        {"train mlpf --preset ti", "words tiny "},
        {"train mlpf --steps ''", "words "},
        {"train mlpf --force=", "words "},
        {"verify mlpf ''", "paths "},
        {"verify mlpf case --js", "words --json "},
        {"inspect toy:cm", "paths toy:cms "},
        {"bench --threads 2 barr", "words barrier "},
        {"bench p2p --wi", "words "},
        {"bench stream --wi", "words --window "},
        {"bench mlpf --mode=infer t", "words train "},
        {"bench mlpf --mode infer --prof", "words --profile "},
        {"nonsense train --", "words "},
        {"train --nonsense=", "words "},
        {"-", "words --help --version "},
    };
    for (int c = 0; c < PTK_COUNT(CASES); c++)
        assert_string_equal(SHELL("partikern __complete %s | cut -f 1 | tr '\\n' ' '", CASES[c][0]), CASES[c][1]);
}

static void a_shell_completes_commands_options_values_and_paths(void **state)
{
    /* What is typed, and what the tab adds. */
    static const char *const CASES[][2] = {
        {"tr", "ain "},
        {"train mlpf --opt", "imizer "},
        {"train mlpf --optimizer l", "amb "},
        {"train mlpf --optimizer=l", "amb "},
        {"train mlpf --data toy:cl", "ic "},
        {"train mlpf --data=toy:cm", "s "},
        {"train mlpf --data to", "y:"},
        {"train mlpf --data=my\\ e", "vents/"},
        {"train mlpf --config sm", "all.json "},
        {"train mlpf --steps sm", ""},
        {"bench allr", "educe "},
    };
    const char *shell = *state, *typed = "", *expected = "";
    need("script");
    need(shell);
    for (int c = 0; c < PTK_COUNT(CASES); c++) {
        typed = test_text("%s 'partikern %s'", typed, CASES[c][0]);
        expected = test_text("%spartikern %s%s\n", expected, CASES[c][0], CASES[c][1]);
    }
    assert_string_equal(SHELL("'%s' %s %s", test_source_path("tests/library/press_tab"), shell, typed), expected);
}

static int enter_folder(void **state)
{
    (void)state;
    assert_int_equal(chdir(test_scratch_folder()), 0);
    SHELL("mkdir 'my events' && touch small.json");
    return setenv("PATH", test_text("%s:%s", PTK_PROGRAM_FOLDER, getenv("PATH")), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_page_and_completion_have_every_option_of_every_command),
        cmocka_unit_test(the_page_passes_mandoc),
        cmocka_unit_test(a_program_that_cannot_run_leaves_a_word_and_no_page),
        cmocka_unit_test(completion_follows_the_words_as_the_parser_would),
        {"bash_completes", a_shell_completes_commands_options_values_and_paths, .initial_state = "bash"},
        {"zsh_completes", a_shell_completes_commands_options_values_and_paths, .initial_state = "zsh"},
        {"fish_completes", a_shell_completes_commands_options_values_and_paths, .initial_state = "fish"},
    };
    return cmocka_run_group_tests(tests, enter_folder, NULL);
}
