/* Reading what people type. Nothing here depends on the locale. */
#ifndef HWT_BASE_TEXT_H
#define HWT_BASE_TEXT_H

#include "base/pool.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

/* The text after `prefix`, in any letter case, or nullptr if it does not start so. */
const char *hwt_after(const char *text, const char *prefix);
bool hwt_same_word(const char *one, const char *other);
/* The index of a word in a table, in any letter case, or -1. */
int hwt_word_index(const char *word, const char *const *table, size_t count);

static inline bool hwt_made_of(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

/* A copy of the first `length` bytes without blanks at either end. */
const char *hwt_trimmed(struct pool *pool, const char *text, size_t length);

/* The trimmed text up to the next separator. Moves `*cursor` past it, and to nullptr after the last field. */
const char *hwt_next_field(struct pool *pool, const char **cursor, char separator);
/* The first `count` fields of a line, with "" for those that it lacks. */
void hwt_split_fields(struct pool *pool, const char *line, char separator, const char **fields, size_t count);

const char *hwt_join(struct pool *pool, const char *const *items, size_t count, const char *separator);

/* A copy with each % written as %%, for a path that goes to something that expands patterns such as %p. */
const char *hwt_doubled_percents(struct pool *pool, const char *text);

/* True if all of the text is one number: decimal, or hexadecimal after 0x. */
bool hwt_parse_integer(const char *text, uint64_t *number);
bool hwt_parse_real(const char *text, double *number);

/* A list such as "0-3,8", in the order written and without repeats. */
struct numbers {
    unsigned *items;
    size_t count;
};
bool hwt_parse_ranges(struct pool *pool, const char *text, unsigned limit, struct numbers *numbers);
bool hwt_numbers_hold(const struct numbers *numbers, unsigned number);

/* Finds the candidate closest to a misspelt word. Set `word`, zero the rest, and offer each candidate. */
struct nearest {
    const char *word;
    size_t distance;
    char best[128];
};
void hwt_nearest_offer(struct nearest *nearest, const char *candidate);

/* The text if it is valid UTF-8. Otherwise a copy in which each stray byte is written as \xNN, so that names
 * that differ only in such bytes still differ. */
const char *hwt_valid_utf8(struct pool *pool, const char *text);
/* The length of the character at `text` and its code point, or 0 if the bytes are not UTF-8. */
size_t hwt_decode_utf8(const char *text, uint32_t *code_point);

#endif
