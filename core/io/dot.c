/* As much of Graphviz's language as programs write: no HTML labels, ports, or subgraphs as the ends of arrows. */
#include "io/buffer.h"
#include "io/digraph.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Any other token is a character of its own. */
enum { END = 256, WORD, QUOTED, ARROW };

typedef struct parser {
    const char *at, *end;
    int line, token;
    ptk_byte_buffer word, name; /* of the token, and an earlier one that is still needed */
    ptk_digraph *graph;
} parser;

static const char *text_in(const ptk_byte_buffer *buffer)
{
    return (const char *)buffer->data;
}

static void skip_past(parser *p, const char *ending)
{
    const char *found = strstr(p->at, ending), *stop = found ? found + strlen(ending) : p->end;
    for (; p->at < stop; p->at++)
        p->line += *p->at == '\n';
}

static void skip_blanks(parser *p)
{
    while (p->at < p->end) {
        if (*p->at == '#' || strncmp(p->at, "//", 2) == 0)
            skip_past(p, "\n");
        else if (strncmp(p->at, "/*", 2) == 0)
            skip_past(p, "*/");
        else if (isspace((unsigned char)*p->at))
            p->line += *p->at++ == '\n';
        else
            return;
    }
}

static ptk_status read_quoted(parser *p)
{
    for (p->at++; *p->at != '"'; p->at++) {
        if (p->at == p->end)
            return ptk_fail(PTK_ERR_INPUT, "a quotation does not end");
        p->at += *p->at == '\\' && (p->at[1] == '"' || p->at[1] == '\\');
        p->line += *p->at == '\n';
        ptk_append_byte(&p->word, (uint8_t)*p->at);
    }
    p->at++;
    return PTK_OK;
}

static bool is_in_word(const char *at)
{
    return isalnum((unsigned char)*at) || *at == '_' || *at == '.' || *at & 0x80 ||
           (*at == '-' && isdigit((unsigned char)at[1]));
}

static ptk_status advance(parser *p)
{
    skip_blanks(p);
    p->word.size = 0;
    if (p->at == p->end) {
        p->token = END;
    } else if (strncmp(p->at, "->", 2) == 0) {
        p->token = ARROW;
        p->at += 2;
    } else if (*p->at == '"') {
        p->token = QUOTED;
        PTK_TRY(read_quoted(p));
    } else if (is_in_word(p->at)) {
        p->token = WORD;
        while (is_in_word(p->at))
            ptk_append_byte(&p->word, (uint8_t)*p->at++);
    } else {
        p->token = (unsigned char)*p->at++;
    }
    ptk_append_byte(&p->word, 0);
    return p->word.status;
}

static bool is_name(const parser *p)
{
    return p->token == WORD || p->token == QUOTED;
}

static bool is_keyword(const parser *p, const char *keyword)
{
    return p->token == WORD && strcasecmp(text_in(&p->word), keyword) == 0;
}

static ptk_status expect(bool is_there, const char *what)
{
    return is_there ? PTK_OK : ptk_fail(PTK_ERR_INPUT, "expected %s", what);
}

static ptk_status take_name(parser *p)
{
    PTK_TRY(expect(is_name(p), "a name"));
    const ptk_byte_buffer spare = p->name;
    p->name = p->word;
    p->word = spare;
    return advance(p);
}

/* They go to `node`, unless that is negative. */
static ptk_status read_attributes(parser *p, int node, bool *is_dashed)
{
    while (p->token == '[') {
        PTK_TRY(advance(p));
        while (p->token != ']') {
            PTK_TRY(take_name(p));
            PTK_TRY(expect(p->token == '=', "'='"));
            PTK_TRY(advance(p));
            PTK_TRY(expect(is_name(p), "a value"));
            *is_dashed |= strcmp(text_in(&p->name), "style") == 0 && strstr(text_in(&p->word), "dashed");
            if (node >= 0)
                PTK_TRY(ptk_digraph_set(p->graph, node, text_in(&p->name), text_in(&p->word)));
            do
                PTK_TRY(advance(p));
            while (p->token == ',' || p->token == ';');
        }
        PTK_TRY(advance(p));
    }
    return PTK_OK;
}

static ptk_status read_node_or_arrows(parser *p)
{
    ptk_arrows *arrows = &p->graph->arrows;
    const size_t earlier = arrows->count;
    bool is_dashed = false;
    int node;
    PTK_TRY(ptk_digraph_declare(p->graph, text_in(&p->name), &node));
    while (p->token == ARROW) {
        const int from = node;
        PTK_TRY(advance(p));
        PTK_TRY(take_name(p));
        PTK_TRY(ptk_digraph_declare(p->graph, text_in(&p->name), &node));
        PTK_TRY(ptk_add_arrow(arrows, from, node));
    }
    PTK_TRY(read_attributes(p, arrows->count == earlier ? node : -1, &is_dashed));
    arrows->count = is_dashed ? earlier : arrows->count;
    return PTK_OK;
}

static ptk_status open_body(parser *p)
{
    PTK_TRY(advance(p));
    if (is_name(p))
        PTK_TRY(advance(p));
    return expect(p->token == '{', "'{'");
}

static ptk_status read_statement(parser *p, int *depth)
{
    if (is_keyword(p, "subgraph"))
        PTK_TRY(open_body(p));
    if (p->token == '{' || p->token == '}' || p->token == ';') {
        *depth += (p->token == '{') - (p->token == '}');
        return advance(p);
    }
    const bool sets_defaults = is_keyword(p, "graph") || is_keyword(p, "node") || is_keyword(p, "edge");
    PTK_TRY(expect(p->token != END, "'}'"));
    PTK_TRY(take_name(p));
    if (sets_defaults)
        return read_attributes(p, -1, &(bool){false});
    if (p->token != '=')
        return read_node_or_arrows(p);
    PTK_TRY(advance(p));
    return take_name(p);
}

static ptk_status parse(parser *p)
{
    PTK_TRY(advance(p));
    if (is_keyword(p, "strict"))
        PTK_TRY(advance(p));
    PTK_TRY(expect(is_keyword(p, "digraph"), "GraphML, JSON, or Graphviz's 'digraph'"));
    PTK_TRY(open_body(p));
    int depth = 0;
    do
        PTK_TRY(read_statement(p, &depth));
    while (depth > 0);
    return expect(p->token == END, "the end of the file");
}

ptk_status ptk_read_dot(const char *path, const char *text, size_t size, ptk_digraph *out)
{
    parser p = {text, text + size, .line = 1, .graph = out};
    const ptk_status status = parse(&p);
    ptk_byte_buffer_release(&p.word);
    ptk_byte_buffer_release(&p.name);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "%s:%d", path, p.line);
}
