#include <stdbool.h>
#include <stdint.h>

// One node of a tree laid out in document order. Its first child, if any, comes right after it.
typedef struct {
	uint32_t start, end; // bytes
	uint32_t after;      // the first node that is not below this one
	uint16_t symbol, field;
	bool named, missing;
} flat_node;

// flatten parses text and returns its nodes, which the caller frees. It returns NULL once another
// thread sets *cancelled, or when parsing gets on too slowly. It works in memory, which it does not keep.
flat_node *flatten(const void *language, const char *text, uint32_t size, const uint32_t *cancelled, char *memory, uint32_t room, uint32_t *count);

void use_arenas(void);
