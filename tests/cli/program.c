#include "program.h"

#include "base/memory.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORDS = 96, READ_BYTES = 256, CANNOT_START = 127 };
enum { OUT, ERR, STREAMS };

/* One of the program's output streams. Pipes, unlike files, are beyond the reach of a limit on file size. */
typedef struct stream {
    int reader, writer;
    char *text;
    size_t length, capacity;
} stream;

static stream open_pipe(void)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    assert_int_equal(fcntl(ends[0], F_SETPIPE_SZ, getpagesize()), getpagesize());
    return (stream){.reader = ends[0], .writer = ends[1]};
}

int program_lead_bytes(void)
{
    return getpagesize() + READ_BYTES;
}

static stream open_terminal(void)
{
    const int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (master < 0 || grantpt(master) != 0 || unlockpt(master) != 0)
        test_fail("cannot open a pseudo-terminal");
    return (stream){.reader = master, .writer = open(ptsname(master), O_WRONLY | O_NOCTTY | O_CLOEXEC)};
}

static bool set_limit(int resource, rlim_t value)
{
    return value == 0 || setrlimit(resource, &(struct rlimit){value, value}) == 0;
}

/* Left to itself, the program would take any GPU that it finds. */
static const char *with_device(const char *command)
{
    const char *device = getenv("PTK_TEST_DEVICE"), *options = strchr(command, ' ');
    bool takes_none = false;
    for (const char *const *name = (const char *const[]){"compare ", "generate ", "score ", "simulate ", NULL}; *name;
         name++)
        takes_none |= strncmp(command, *name, strlen(*name)) == 0;
    if (!options || takes_none || strstr(command, "--device"))
        return command;
    return test_text("%.*s --device %s%s", (int)(options - command), command, device && *device ? device : "cpu",
                     options);
}

/* Returns how many there are. */
static int split_words(const char *text, char **words, int capacity)
{
    int count = 0;
    for (char *word = strtok((char *)test_text("%s", text), " "); word && count < capacity; word = strtok(NULL, " "))
        words[count++] = word;
    return count;
}

static _Noreturn void become_program(conditions under, const char *command, const stream streams[STREAMS])
{
    char *moved = getenv("PTK_TEST_PROGRAM");
    char *words[MAX_WORDS + 1] = {0};
    const int program = split_words(under.before ? under.before : "", words, MAX_WORDS / 2);
    words[program] = under.program ? (char *)under.program : moved ? moved : PTK_PROGRAM;
    split_words(command, words + program + 1, MAX_WORDS - program - 1);
    if (dup2(streams[OUT].writer, STDOUT_FILENO) >= 0 && dup2(streams[ERR].writer, STDERR_FILENO) >= 0 &&
        setenv("TERM", under.terminal ? under.terminal : "xterm", 1) == 0 &&
        set_limit(RLIMIT_FSIZE, under.file_bytes) && set_limit(RLIMIT_NOFILE, under.open_files))
        execvp(words[0], words);
    _exit(CANNOT_START);
}

/* Returns what is new. At the stream's end it closes the reader, and sets it to -1. */
static const char *read_some(stream *from)
{
    assert_ok(PTK_RESERVE(from->text, from->capacity, from->length + READ_BYTES + 1));
    char *added = from->text + from->length;
    const ssize_t count = read(from->reader, added, READ_BYTES);
    from->length += (size_t)ptk_max(count, 0);
    from->text[from->length] = 0;
    if (count <= 0) {
        close(from->reader);
        from->reader = -1;
    }
    return added;
}

static void follow(pid_t child, conditions under, stream streams[STREAMS])
{
    for (int lines = 0; streams[OUT].reader >= 0 || streams[ERR].reader >= 0;) {
        struct pollfd ready[STREAMS] = {{streams[OUT].reader, POLLIN, 0}, {streams[ERR].reader, POLLIN, 0}};
        assert_true(poll(ready, STREAMS, -1) > 0);
        if (ready[OUT].revents)
            lines += count_character(read_some(&streams[OUT]), '\n');
        if (ready[ERR].revents)
            read_some(&streams[ERR]);
        if (under.signal && lines >= under.signal_after) {
            if (under.hang_up) {
                close(streams[OUT].reader);
                streams[OUT].reader = -1;
            }
            assert_int_equal(kill(child, under.signal), 0);
            under.signal = 0;
        }
    }
}

static const char *take_text(stream *from)
{
    const char *text = test_text("%s", from->text);
    free(from->text);
    return text;
}

outcome run_program(conditions under, const char *command)
{
    stream streams[STREAMS] = {open_pipe(), under.terminal ? open_terminal() : open_pipe()};
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0)
        become_program(under, with_device(command), streams);
    close(streams[OUT].writer);
    close(streams[ERR].writer);
    follow(child, under, streams);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return (outcome){command, WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), take_text(&streams[OUT]),
                     take_text(&streams[ERR])};
}

void check_outcome(const char *file, int line, outcome got, int status, const char *message)
{
    /* A sanitizer's exit status is also that of a failed run. */
    if (got.status != status || !strstr(got.err, message) || strstr(got.err, "Sanitizer"))
        test_fail_at(file, line, "`partikern %s` should give status %d and \"%s\", but gave %d and:\n%s", got.command,
                     status, message, got.status, got.err);
}

json_t *only_json_line(outcome got)
{
    assert_outcome(got, 0, "");
    json_t *lines = test_parse_lines(got.out), *line = json_incref(json_array_get(lines, 0));
    assert_int_equal(json_array_size(lines), 1);
    json_decref(lines);
    return line;
}

int count_character(const char *text, char character)
{
    int count = 0;
    for (; *text; text++)
        count += *text == character;
    return count;
}
