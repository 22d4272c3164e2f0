/* GraphML, through the streaming reader of libxml2. That is loaded when first needed, and its header is not. */
#include "base/library.h"
#include "io/buffer.h"
#include "io/digraph.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

typedef struct xml_reader xml_reader;
typedef void xml_handler(void *self, const char *message, int severity, void *locator);
enum { XML_ELEMENT = 1, XML_TEXT = 3, XML_CDATA = 4, XML_ENTITY_REFERENCE = 5, XML_END_ELEMENT = 15 };
enum { XML_PARSE_NONET = 1 << 11, XML_PARSE_IGNORE_ENC = 1 << 21, XML_SEVERITY_ERROR = 4 };

#define XML_FUNCTIONS(X)                                                                    \
    X(xml_reader *, xmlReaderForMemory, const char *, int, const char *, const char *, int) \
    X(void, xmlFreeTextReader, xml_reader *)                                                \
    X(void, xmlTextReaderSetErrorHandler, xml_reader *, xml_handler *, void *)              \
    X(int, xmlTextReaderLocatorLineNumber, void *)                                          \
    X(int, xmlTextReaderRead, xml_reader *)                                                 \
    X(int, xmlTextReaderNodeType, xml_reader *)                                             \
    X(int, xmlTextReaderDepth, xml_reader *)                                                \
    X(int, xmlTextReaderIsEmptyElement, xml_reader *)                                       \
    X(int, xmlTextReaderMoveToAttribute, xml_reader *, const char *)                        \
    X(int, xmlTextReaderMoveToElement, xml_reader *)                                        \
    X(const char *, xmlTextReaderConstLocalName, xml_reader *)                              \
    X(const char *, xmlTextReaderConstValue, xml_reader *)

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
static struct {
    XML_FUNCTIONS(DECLARE)
} xml;

static ptk_status load(void)
{
#define LIST(result, name, ...) {#name, &xml.name},
    static const ptk_symbol SYMBOLS[] = {XML_FUNCTIONS(LIST){0}};
    static bool is_loaded;
    if (ptk_load_library_once(&is_loaded, (const char *[]){"libxml2.so.2", "libxml2.so.16", NULL}, SYMBOLS) != PTK_OK)
        return ptk_fail_within(PTK_ERR_UNSUPPORTED, "GraphML needs libxml2 (Debian: libxml2)");
    return PTK_OK;
}

typedef struct parser {
    xml_reader *reader;
    ptk_digraph *graph;
    char complaint[256]; /* the library's first */

    json_t *key_names, *defaults; /* by id, and by name */
    json_t *ends;                 /* of the edges, which may come before their nodes */
    const char *open_key;         /* the name of the key that was declared last, if it is for nodes */
    int node, node_depth;         /* the open one, or -1 */

    const char *attribute; /* whose value is being read: "" if it is of no use, and NULL outside one */
    int value_depth;
    ptk_byte_buffer value;
} parser;

static void note_complaint(void *self, const char *message, int severity, void *locator)
{
    parser *p = self;
    if (severity == XML_SEVERITY_ERROR && !*p->complaint)
        snprintf(p->complaint, sizeof p->complaint, "line %d: %.*s", xml.xmlTextReaderLocatorLineNumber(locator),
                 (int)strcspn(message, "\n"), message);
}

/* A new string, or NULL if the element lacks it. */
static json_t *read_attribute(const parser *p, const char *name)
{
    const char *text =
        xml.xmlTextReaderMoveToAttribute(p->reader, name) == 1 ? xml.xmlTextReaderConstValue(p->reader) : NULL;
    json_t *value = text ? ptk_json_name(text) : NULL;
    xml.xmlTextReaderMoveToElement(p->reader);
    return value;
}

static void open_key(parser *p)
{
    json_t *id = read_attribute(p, "id"), *name = read_attribute(p, "attr.name"), *domain = read_attribute(p, "for");
    const bool is_for_nodes =
        !domain || strcmp(json_string_value(domain), "node") == 0 || strcmp(json_string_value(domain), "all") == 0;
    const bool is_kept = id && name && is_for_nodes && json_object_set(p->key_names, json_string_value(id), name) == 0;
    p->open_key = is_kept ? json_string_value(name) : NULL;
    json_decref(id);
    json_decref(name);
    json_decref(domain);
}

static ptk_status open_node(parser *p, int depth)
{
    json_t *id = read_attribute(p, "id");
    const ptk_status status = id ? ptk_digraph_declare(p->graph, json_string_value(id), &p->node)
                                 : ptk_fail(PTK_ERR_INPUT, "a <node> has no id");
    p->node_depth = depth;
    json_decref(id);
    return status;
}

static ptk_status open_edge(parser *p)
{
    if (json_array_size(p->ends) / 2 == PTK_DIGRAPH_MAX_ARROWS)
        return ptk_fail(PTK_ERR_INPUT, "it has more than %d edges", PTK_DIGRAPH_MAX_ARROWS);
    if (json_array_append_new(p->ends, read_attribute(p, "source")) != 0 ||
        json_array_append_new(p->ends, read_attribute(p, "target")) != 0)
        return ptk_fail(PTK_ERR_INPUT, "an <edge> lacks its source or its target");
    return PTK_OK;
}

static void open_value(parser *p, const char *attribute, int depth)
{
    p->attribute = attribute ? attribute : "";
    p->value_depth = depth;
    p->value.size = 0;
}

static ptk_status close_value(parser *p)
{
    while (p->value.size > 0 && isspace(p->value.data[p->value.size - 1]))
        p->value.size--;
    ptk_append_byte(&p->value, 0);
    PTK_TRY(p->value.status);
    const char *text = (const char *)p->value.data, *attribute = p->attribute;
    text += strspn(text, " \t\r\n");
    p->attribute = NULL;
    if (p->node >= 0)
        return ptk_digraph_set(p->graph, p->node, attribute, text);
    json_object_set_new(p->defaults, attribute, ptk_json_name(text));
    return PTK_OK;
}

static ptk_status close_element(parser *p, int depth)
{
    if (p->attribute && depth == p->value_depth)
        return close_value(p);
    p->node = depth == p->node_depth ? -1 : p->node;
    return PTK_OK;
}

static ptk_status open_element(parser *p, int depth)
{
    const char *name = xml.xmlTextReaderConstLocalName(p->reader);
    if (!name || p->attribute) /* a drawing program's markup */
        return PTK_OK;
    if (depth == 0 && strcmp(name, "graphml") != 0)
        return ptk_fail(PTK_ERR_INPUT, "it begins with <%s>, expected <graphml>", name);
    if (strcmp(name, "node") == 0)
        return open_node(p, depth);
    if (strcmp(name, "edge") == 0)
        return open_edge(p);
    if (strcmp(name, "key") == 0) {
        open_key(p);
    } else if (strcmp(name, "default") == 0 && p->node < 0) {
        open_value(p, p->open_key, depth);
    } else if (strcmp(name, "data") == 0) {
        json_t *key = p->node >= 0 && depth == p->node_depth + 1 ? read_attribute(p, "key") : NULL;
        open_value(p, json_string_value(json_object_get(p->key_names, json_string_value(key))), depth);
        json_decref(key);
    }
    return PTK_OK;
}

static ptk_status refuse_entities(void)
{
    return ptk_fail(PTK_ERR_INPUT, "it has entities of its own, which are never expanded. Write them out");
}

static ptk_status take_item(parser *p)
{
    const int type = xml.xmlTextReaderNodeType(p->reader), depth = xml.xmlTextReaderDepth(p->reader);
    if (type == XML_ENTITY_REFERENCE)
        return refuse_entities();
    if (type == XML_ELEMENT)
        PTK_TRY(open_element(p, depth));
    if (type == XML_END_ELEMENT || (type == XML_ELEMENT && xml.xmlTextReaderIsEmptyElement(p->reader) == 1))
        return close_element(p, depth);
    const char *text =
        (type == XML_TEXT || type == XML_CDATA) && p->attribute ? xml.xmlTextReaderConstValue(p->reader) : NULL;
    if (text)
        ptk_append_text(&p->value, text);
    return PTK_OK;
}

static ptk_status join_nodes(const parser *p)
{
    ptk_digraph *graph = p->graph;
    for (int n = 0; n < ptk_digraph_size(graph); n++)
        json_object_update_missing(json_array_get(graph->nodes, (size_t)n), p->defaults);
    for (size_t end = 0; end < json_array_size(p->ends); end += 2) {
        const int from = ptk_digraph_find(graph, json_string_value(json_array_get(p->ends, end)));
        const int to = ptk_digraph_find(graph, json_string_value(json_array_get(p->ends, end + 1)));
        if (from < 0 || to < 0)
            graph->dropped_arrows++;
        else
            PTK_TRY(ptk_add_arrow(&graph->arrows, from, to));
    }
    return PTK_OK;
}

static ptk_status parse(parser *p, const char *text, size_t size)
{
    enum { MOST_DEFAULTS = 64 };
    PTK_TRY(load());
    if (memmem(text, size, "<!ENTITY", strlen("<!ENTITY")))
        return refuse_entities();
    /* Any other encoding would pass the search above, so one that the file names is ignored too. */
    if (memchr(text, 0, size))
        return ptk_fail(PTK_ERR_INPUT, "it is not text in UTF-8");
    p->reader = xml.xmlReaderForMemory(text, (int)size, NULL, "UTF-8", XML_PARSE_NONET | XML_PARSE_IGNORE_ENC);
    if (!p->reader || !p->key_names || !p->defaults || !p->ends)
        return ptk_fail(PTK_ERR_MEMORY, "cannot allocate a parser");
    xml.xmlTextReaderSetErrorHandler(p->reader, note_complaint, p);
    int more;
    while ((more = xml.xmlTextReaderRead(p->reader)) == 1)
        PTK_TRY(take_item(p));
    if (more < 0)
        return ptk_fail(PTK_ERR_INPUT, "invalid XML: %s", *p->complaint ? p->complaint : "it ends early");
    if (json_object_size(p->defaults) > MOST_DEFAULTS)
        return ptk_fail(PTK_ERR_INPUT, "more than %d of its keys have defaults", MOST_DEFAULTS);
    return join_nodes(p);
}

ptk_status ptk_read_graphml(const char *path, const char *text, size_t size, ptk_digraph *out)
{
    parser p = {.graph = out, .key_names = json_object(), .defaults = json_object(), .ends = json_array(), .node = -1};
    const ptk_status status = parse(&p, text, size);
    if (p.reader)
        xml.xmlFreeTextReader(p.reader);
    json_decref(p.key_names);
    json_decref(p.defaults);
    json_decref(p.ends);
    ptk_byte_buffer_release(&p.value);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "%s", path);
}
