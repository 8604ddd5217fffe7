/* A program to profile. It knows nothing of tracekit: it makes up words, counts them, and sorts them by count. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STEP __attribute__((noinline)) static
enum { BUCKETS = 1 << 14, WORDS = 400000 };

struct entry { struct entry *next; unsigned count; char word[]; };
static struct entry *buckets[BUCKETS], *all[WORDS];
static size_t distinct;

STEP char *make_word(unsigned *seed)
{
    char *word = malloc(24);
    *seed = *seed * 1664525 + 1013904223;
    snprintf(word, 24, "word-%x", *seed >> 15);
    return word;
}

STEP unsigned hash(const char *word)
{
    unsigned sum = 0;
    while (*word)
        sum = (sum ^ (unsigned char)*word++) * 16777619;
    return sum;
}

STEP struct entry *find(struct entry *entry, const char *word)
{
    while (entry && strcmp(entry->word, word) != 0)
        entry = entry->next;
    return entry;
}

STEP void count_word(const char *word)
{
    struct entry **bucket = &buckets[hash(word) % BUCKETS], *entry = find(*bucket, word);
    if (!entry) {
        entry = all[distinct++] = calloc(1, sizeof *entry + strlen(word) + 1);
        strcpy(entry->word, word);
        entry->next = *bucket, *bucket = entry;
    }
    entry->count++;
}

static int by_count(const void *left, const void *right)
{
    const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
    return a->count != b->count ? (int)(b->count - a->count) : strcmp(a->word, b->word);
}

STEP const char *commonest(void)
{
    qsort(all, distinct, sizeof *all, by_count);
    return all[0]->word;
}

int main(void)
{
    for (unsigned round = 0, seed = 1; round < 5; round++) {
        for (int i = 0; i < WORDS; i++) {
            char *word = make_word(&seed);
            count_word(word);
            free(word);
        }
        puts(commonest());
    }
    return 0;
}
