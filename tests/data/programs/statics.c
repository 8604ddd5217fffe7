/* A program that needs no library, with what a GNU map does not list, and what has no address. */
#ifdef THREAD_LOCALS
__thread int seeded = 5;
__thread char scratch[16384];
__thread int request_id;
#define TOUCH(n) (seeded + scratch[n] + request_id)
#else
#define TOUCH(n) 0
#endif

static volatile char rx_buffer[64];
static volatile int baud = 9600;
static const int table[4] = {2, 3, 5, 7};
static const char *const names[] = {"one", "two"};
int shared[5];

int visible(int n)
{
    static int calls;
    return n + ++calls;
}

int also_visible(int n) __attribute__((alias("visible")));

/* Its jump table is in .rodata.hidden. */
static int hidden(int n)
{
    switch (n) {
    case 0: return visible(1);
    case 1: return baud;
    case 2: return rx_buffer[baud & 63];
    case 3: return names[baud & 1][0];
    case 4: return shared[baud & 3];
    case 5: return TOUCH(n);
    }
    return table[n & 3];
}

void _start(void)
{
    for (;;)
        hidden(baud);
}
