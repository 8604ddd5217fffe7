#include <tracekit/calls.h> /* tracekit instrument */
#define TK_ENUM_shelf_status TK_CONSTANTS(SHELF_OK, SHELF_FULL) /* tracekit instrument */
#include <stddef.h>

typedef enum { SHELF_OK, SHELF_FULL } shelf_status;

typedef struct shelf {
    const char *label;
    int room;
} shelf;

void shelf_init(shelf *self, const char *label, int room)
{
    TK_TRACE_CALL(shelf_init, self, label, room);
    *self = (shelf){label, room};
}

int shelf_measure(const int *widths, size_t count)
{
    TK_TRACE_CALL(shelf_measure, TK_AS_ARRAY(widths, count), count);
    int total = 0;
    for (size_t i = 0; i < count; i++)
        total += widths[i];
    return total;
}

shelf_status shelf_add(shelf *self, const int *widths, size_t count, int *left)
{
    TK_TRACE_CALL(TK_AS_ENUM(shelf_add, shelf_status), self, TK_AS_ARRAY(widths, count), count,
        left);
    int needed = shelf_measure(widths, count);
    if (needed > self->room)
        return SHELF_FULL;
    self->room -= needed;
    if (left != NULL)
        *left = self->room;
    return SHELF_OK;
}

int main(void)
{
    shelf poetry;
    int left;
    shelf_init(&poetry, "poetry", 20);
    shelf_add(&poetry, (int[]){3, 5, 4}, 3, &left);
    return shelf_add(&poetry, (int[]){9}, 1, NULL) == SHELF_FULL ? 0 : 1;
}
