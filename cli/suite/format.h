/* What `bench suite` writes and `compare` reads. docs/comparing.md describes it. */
#pragma once

#define RESULT_FORMAT "partikern-suite"
enum { RESULT_FORMAT_VERSION = 1 };
/* Goes up whenever the rows change, or one keeps its name and size but times other work. */
enum { SUITE_VERSION = 2 };
