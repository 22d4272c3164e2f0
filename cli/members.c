/* Commands whose next word chooses among several. */
#include "base/spelling.h"
#include "cli/context.h"

#include <stdio.h>
#include <string.h>

static const command *find_member(const command *members, const char *word)
{
    for (const command *own = members; own->name; own++)
        if (strcmp(word, own->name) == 0 || (own->alias && strcmp(word, own->alias) == 0))
            return own;
    return NULL;
}

/* Options may come before the name. Only a dataset's folder may be called as a member is. */
const command *take_member(context *c, const command *members)
{
    static char name[32];
    for (int a = 0; a < c->argc; a++) {
        const command *chosen = find_member(members, c->argv[a]);
        if (!chosen || (a > 0 && strncmp(c->argv[a - 1], "--data", strlen("--data")) == 0))
            continue;
        snprintf(name, sizeof name, "%s %s", c->name, chosen->name);
        c->name = name;
        c->summary = chosen->summary;
        c->argc--;
        memmove(c->argv + a, c->argv + a + 1, (size_t)(c->argc - a) * sizeof *c->argv);
        return chosen;
    }
    return NULL;
}

bool asks_for_help(const context *c)
{
    for (int a = 0; a < c->argc; a++)
        if (is_help(c->argv[a]))
            return true;
    return false;
}

ptk_status refuse_member(const context *c, const command *members, const char *kind, const char *examples)
{
    for (int a = 0; a < c->argc; a++) {
        const bool may_be_value = a > 0 && c->argv[a - 1][0] == '-' && !strchr(c->argv[a - 1], '=');
        if (c->argv[a][0] == '-' || may_be_value)
            continue;
        ptk_spelling spelling = {.typed = c->argv[a]};
        for (const command *own = members; own->name; own++)
            ptk_spelling_consider(&spelling, own->name);
        if (spelling.best)
            return ptk_fail(PTK_ERR_ARGUMENT, "there is no %s '%s'. Did you mean %s?", kind, c->argv[a], spelling.best);
        return ptk_fail(PTK_ERR_ARGUMENT, "there is no %s '%s'. See `partikern %s --help`", kind, c->argv[a], c->name);
    }
    return ptk_fail(PTK_ERR_ARGUMENT, "%s needs a name, such as %s. See `partikern %s --help`", c->name, examples,
                    c->name);
}
