#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* tolower would follow the host's locale, and a Turkish one has another lower case for I. */
static char folded(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

const char *hwt_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (folded(*text) != folded(*prefix))
            return NULL;
    return text;
}

bool hwt_same_word(const char *one, const char *other)
{
    const char *rest = hwt_after(one, other);
    return rest && !*rest;
}

int hwt_word_index(const char *word, const char *const *table, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (hwt_same_word(word, table[i]))
            return (int)i;
    return -1;
}

const char *hwt_trimmed(struct pool *pool, const char *text, size_t length)
{
    for (; length && strchr(BLANKS, *text); length--)
        text++;
    while (length && strchr(BLANKS, text[length - 1]))
        length--;
    return hwt_pool_slice(pool, text, length);
}

const char *hwt_next_field(struct pool *pool, const char **cursor, char separator)
{
    const char *start = *cursor;
    const char *end = strchr(start, separator);
    *cursor = end ? end + 1 : NULL;
    return hwt_trimmed(pool, start, end ? (size_t)(end - start) : strlen(start));
}

void hwt_split_fields(struct pool *pool, const char *line, char separator, const char **fields, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fields[i] = line ? hwt_next_field(pool, &line, separator) : "";
}

const char *hwt_join(struct pool *pool, const char *const *items, size_t count, const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(separator) + strlen(items[i]);
    char *text = POOL_ARRAY(pool, char, size);
    char *end = text;
    for (size_t i = 0; text && i < count; i++)
        end += snprintf(end, size - (size_t)(end - text), "%s%s", i ? separator : "", items[i]);
    return text ? text : "";
}

const char *hwt_doubled_percents(struct pool *pool, const char *text)
{
    char *doubled = POOL_ARRAY(pool, char, 2 * strlen(text) + 1);
    for (char *end = doubled; doubled && *text; text++) {
        if (*text == '%')
            *end++ = '%';
        *end++ = *text;
    }
    return doubled ? doubled : "";
}

bool hwt_parse_integer(const char *text, uint64_t *number)
{
    const char *hexadecimal = hwt_after(text, "0x");
    if (hexadecimal ? !hwt_made_of(hexadecimal, "0123456789abcdefABCDEF") : !hwt_made_of(text, "0123456789"))
        return false;
    errno = 0;
    *number = strtoull(text, NULL, hexadecimal ? 16 : 10);
    return errno == 0;
}

/* strtod wants the locale's decimal point, so it is given the digits and an exponent alone. */
bool hwt_parse_real(const char *text, double *number)
{
    char plain[128];
    size_t sign = *text == '-';
    size_t whole = sign + strspn(text + sign, "0123456789");
    const char *fraction = text + whole + (text[whole] == '.');
    size_t decimals = strspn(fraction, "0123456789");
    if (whole + decimals == sign || whole + decimals > 100)
        return false;

    const char *rest = fraction + decimals;
    long exponent = 0;
    if (folded(*rest) == 'e') {
        const char *digits = rest + 1 + (rest[1] == '-' || rest[1] == '+');
        if (!hwt_made_of(digits, "0123456789") || strlen(digits) > 4)
            return false;
        exponent = strtol(rest + 1, NULL, 10);
    } else if (*rest) {
        return false;
    }
    snprintf(plain, sizeof plain, "%.*s%.*se%ld", (int)whole, text, (int)decimals, fraction,
             exponent - (long)decimals);
    *number = strtod(plain, NULL);
    return __builtin_isfinite(*number);
}

bool hwt_parse_ranges(struct pool *pool, const char *text, unsigned limit, struct numbers *numbers)
{
    *numbers = (struct numbers){0};
    bool *seen = POOL_ARRAY(pool, bool, limit);
    while (seen && text) {
        const char *range = hwt_next_field(pool, &text, ',');
        uint64_t first = 0;
        if (!hwt_parse_integer(hwt_next_field(pool, &range, '-'), &first))
            return false;
        uint64_t last = first;
        if (range && !hwt_parse_integer(hwt_trimmed(pool, range, strlen(range)), &last))
            return false;
        if (first > last || last >= limit)
            return false;
        for (uint64_t number = first; number <= last; number++) {
            unsigned *item = seen[number] ? NULL : POOL_APPEND(pool, numbers->items, numbers->count);
            if (item)
                *item = (unsigned)number;
            seen[number] = true;
        }
    }
    return !pool->failed;
}

bool hwt_numbers_hold(const struct numbers *numbers, unsigned number)
{
    for (size_t i = 0; i < numbers->count; i++)
        if (numbers->items[i] == number)
            return true;
    return false;
}

static size_t least(size_t one, size_t other)
{
    return one < other ? one : other;
}

/* Insertions, deletions and substitutions, over the first `limit` letters of each word. */
static size_t edit_distance(const char *word, const char *candidate)
{
    enum { LIMIT = 127 };
    size_t row[LIMIT + 1];
    size_t length = least(strlen(candidate), LIMIT);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; word[i] && i < LIMIT; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t substituted = diagonal + (folded(word[i]) != folded(candidate[j - 1]));
            diagonal = row[j];
            row[j] = least(substituted, least(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void hwt_nearest_offer(struct nearest *nearest, const char *candidate)
{
    size_t distance = edit_distance(nearest->word, candidate);
    if (nearest->best[0] && distance >= nearest->distance)
        return;
    nearest->distance = distance;
    snprintf(nearest->best, sizeof nearest->best, "%s", candidate);
}

size_t hwt_decode_utf8(const char *text, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    *code_point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code_point = *code_point << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = *code_point >= 0xd800 && *code_point <= 0xdfff;
    return *code_point < smallest[length] || *code_point > 0x10ffff || surrogate ? 0 : length;
}

/* Gives the length of the repaired text, and writes it unless `repaired` is NULL. */
static size_t repair_utf8(const char *text, char *repaired)
{
    size_t total = 0;
    while (*text) {
        uint32_t code_point = 0;
        size_t length = hwt_decode_utf8(text, &code_point);
        if (repaired && length)
            memcpy(repaired + total, text, length);
        else if (repaired)
            snprintf(repaired + total, 5, "\\x%02x", (unsigned char)*text);
        total += length ? length : 4;
        text += length ? length : 1;
    }
    return total;
}

const char *hwt_valid_utf8(struct pool *pool, const char *text)
{
    const char *rest = text;
    while (*rest && (unsigned char)*rest < 0x80)
        rest++;
    if (!*rest)
        return text;
    size_t length = repair_utf8(text, NULL);
    if (length == strlen(text))
        return text;
    char *repaired = POOL_ARRAY(pool, char, length + 1);
    if (!repaired)
        return "";
    repair_utf8(text, repaired);
    return repaired;
}
