#include "flatten.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef _WIN32
#include <windows.h>
#endif

// The part of tree-sitter's API used here. The Go binding links the library but does not export its
// header; TestFlattenMatchesTheBinding fails if an upgrade changes these.
typedef struct { uint32_t context[4]; const void *id, *tree; } TSNode;
typedef struct { const void *tree, *id; uint32_t context[3]; } TSTreeCursor;
typedef struct { uint32_t row, column; } TSPoint;
typedef struct { void *payload; const char *(*read)(void *, uint32_t, TSPoint, uint32_t *); int encoding; void *decode; } TSInput;
typedef struct { void *payload; uint32_t current_byte_offset; bool has_error; } TSParseState;
typedef struct { void *payload; bool (*progress_callback)(TSParseState *); } TSParseOptions;
void ts_set_allocator(void *, void *, void *, void *);
void *ts_parser_new(void);
void ts_parser_delete(void *);
bool ts_parser_set_language(void *, const void *);
void *ts_parser_parse_with_options(void *, const void *, TSInput, TSParseOptions);
void ts_tree_delete(void *);
TSNode ts_tree_root_node(const void *);
uint32_t ts_node_descendant_count(TSNode);
uint32_t ts_node_start_byte(TSNode);
uint32_t ts_node_end_byte(TSNode);
uint16_t ts_node_symbol(TSNode);
bool ts_node_is_named(TSNode);
bool ts_node_is_missing(TSNode);
TSTreeCursor ts_tree_cursor_new(TSNode);
void ts_tree_cursor_delete(TSTreeCursor *);
TSNode ts_tree_cursor_current_node(const TSTreeCursor *);
uint16_t ts_tree_cursor_current_field_id(const TSTreeCursor *);
bool ts_tree_cursor_goto_first_child(TSTreeCursor *);
bool ts_tree_cursor_goto_next_sibling(TSTreeCursor *);
bool ts_tree_cursor_goto_parent(TSTreeCursor *);

// A parse allocates from an arena while there is room, and then from libc. Each block in the arena
// has its size in the word before it.
static _Thread_local struct { char *start, *next, *end; bool spilled; } arena;

static bool in_arena(void *p) { return arena.start <= (char *)p && (char *)p < arena.end; }

static void *take(size_t size) {
	size_t needed = sizeof(size_t) + ((size + 8) & ~(size_t)7);
	if (needed > (size_t)(arena.end - arena.next)) {
		arena.spilled = true;
		return malloc(size);
	}
	size_t *block = (size_t *)arena.next;
	arena.next += needed;
	*block = size;
	return block + 1;
}

static void *take_zeroed(size_t count, size_t size) { return memset(take(count * size), 0, count * size); }

static void *resize(void *p, size_t size) {
	if (!p) return take(size);
	if (!in_arena(p)) return realloc(p, size);
	size_t had = ((size_t *)p)[-1];
	return size <= had ? p : memcpy(take(size), p, had);
}

static void release(void *p) {
	if (!in_arena(p)) free(p);
}

void use_arenas(void) { ts_set_allocator(take, take_zeroed, resize, release); }

// A parse may take this much of the processor, and so much more for each byte that it gets past.
// Sound code needs a tenth of that. The clock is the thread's own, so a busy machine changes nothing.
enum { GRACE_NS = 250 * 1000 * 1000, NS_PER_BYTE = 2000 };

typedef struct {
	const char *text;
	uint32_t size;
	const uint32_t *cancelled;
	uint32_t checks;
	int64_t started;
} job;

// thread_time is the processor time that this thread has used, in nanoseconds.
#ifdef _WIN32
static int64_t thread_time(void) {
	FILETIME created, ended, kernel, user;
	GetThreadTimes(GetCurrentThread(), &created, &ended, &kernel, &user);
	return ((int64_t)user.dwHighDateTime << 32 | user.dwLowDateTime) * 100;
}
#else
static int64_t thread_time(void) {
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}
#endif

static const char *read_text(void *payload, uint32_t offset, TSPoint point, uint32_t *size) {
	job *j = payload;
	*size = offset < j->size ? j->size - offset : 0;
	return *size ? j->text + offset : "";
}

static bool should_stop(TSParseState *state) {
	job *j = state->payload;
	if (__atomic_load_n(j->cancelled, __ATOMIC_RELAXED)) return true;
	if (++j->checks % 16) return false; // reading the clock is a system call
	return thread_time() - j->started > GRACE_NS + (int64_t)state->current_byte_offset * NS_PER_BYTE;
}

static flat_node *parse(const void *language, job *j, uint32_t *count) {
	void *parser = ts_parser_new();
	ts_parser_set_language(parser, language);
	void *tree = ts_parser_parse_with_options(parser, NULL, (TSInput){.payload = j, .read = read_text}, (TSParseOptions){j, should_stop});
	ts_parser_delete(parser);
	if (!tree) return NULL;

	TSNode root = ts_tree_root_node(tree);
	uint32_t room = ts_node_descendant_count(root), n = 0, open = 0;
	flat_node *nodes = malloc(room * sizeof *nodes);
	TSTreeCursor cursor = ts_tree_cursor_new(root);
	// While a node is open, its `after` holds its parent.
	for (bool more = nodes != NULL; more;) {
		TSNode node = ts_tree_cursor_current_node(&cursor);
		nodes[n] = (flat_node){ts_node_start_byte(node), ts_node_end_byte(node), open, ts_node_symbol(node),
			ts_tree_cursor_current_field_id(&cursor), ts_node_is_named(node), ts_node_is_missing(node)};
		open = n++;
		if (n < room && ts_tree_cursor_goto_first_child(&cursor)) continue;
		do {
			uint32_t parent = nodes[open].after;
			nodes[open].after = n;
			open = parent;
		} while (!(n < room && ts_tree_cursor_goto_next_sibling(&cursor)) && (more = ts_tree_cursor_goto_parent(&cursor)));
	}
	ts_tree_cursor_delete(&cursor);
	if (arena.spilled) ts_tree_delete(tree);
	*count = n;
	return nodes;
}

flat_node *flatten(const void *language, const char *text, uint32_t size, const uint32_t *cancelled, char *memory, uint32_t room, uint32_t *count) {
	arena.start = arena.next = memory, arena.end = memory + room, arena.spilled = false;
	job j = {text, size, cancelled, 0, thread_time()};
	flat_node *nodes = parse(language, &j, count);
	arena.start = arena.next = arena.end = NULL;
	return nodes;
}
