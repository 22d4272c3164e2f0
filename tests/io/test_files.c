#include "test_files.h"

#include "base/memory.h"
#include "io/input.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const char *test_scratch_path(const char *name)
{
    return test_text("%s/%s", test_scratch_folder(), name);
}

void test_write_file(const char *path, const void *data, size_t size)
{
    FILE *stream = fopen(path, "wb");
    if (!stream || fwrite(data, 1, size, stream) != size || fclose(stream) != 0)
        test_fail("cannot write %s", path);
}

void test_write_text(const char *path, const char *text)
{
    test_write_file(path, text, strlen(text));
}

char *test_read_file(const char *path, size_t *size)
{
    ptk_input input;
    char *content;
    assert_ok(ptk_input_open(path, &input));
    assert_ok(PTK_ALLOCATE(content, input.size + 1));
    assert_ok(ptk_input_read(&input, 0, content, input.size));
    if (size)
        *size = input.size;
    ptk_input_close(&input);
    return content;
}

size_t test_file_size(const char *path)
{
    ptk_input input;
    assert_ok(ptk_input_open(path, &input));
    ptk_input_close(&input);
    return input.size;
}

void test_copy_file(const char *from, const char *to)
{
    size_t size;
    char *content = test_read_file(from, &size);
    test_write_file(to, content, size);
    free(content);
}

void test_flip_bit(const char *path, size_t bit)
{
    const int file = open(path, O_RDWR);
    uint8_t byte = 0;
    assert_int_equal(pread(file, &byte, 1, (off_t)(bit / 8)), 1);
    byte ^= 1 << bit % 8;
    assert_int_equal(pwrite(file, &byte, 1, (off_t)(bit / 8)), 1);
    close(file);
}

int test_count_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        test_fail("cannot list %s", folder);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(listing);
    return count;
}
