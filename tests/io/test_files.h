/* Making and damaging files. Each function fails the test if it cannot do its job. */
#pragma once

#include "support/testing.h"

/* A path in a new empty folder. */
const char *test_scratch_path(const char *name);
void test_write_file(const char *path, const void *data, size_t size);
void test_write_text(const char *path, const char *text);
/* The content and a NUL after it, to be freed. `size` may be NULL. */
char *test_read_file(const char *path, size_t *size);
size_t test_file_size(const char *path);
void test_copy_file(const char *from, const char *to);
/* Flipping a bit twice restores the file. */
void test_flip_bit(const char *path, size_t bit);
int test_count_entries(const char *folder);
