/* Words in any letter case, fields, numbers and ranges, the nearest spelling of a word, and UTF-8. */
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define HEXADECIMAL_DIGITS "0123456789abcdefABCDEF"

enum { LAST_ASCII = 0x7f, FIRST_SURROGATE = 0xd800, LAST_SURROGATE = 0xdfff, LAST_CODE_POINT = 0x10ffff };

/* tolower would follow the host's locale, and a Turkish one has another lower case for I. */
static char lower_case(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return (char)(letter - 'A' + 'a');
    return letter;
}

const char *hwt_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (lower_case(*text) != lower_case(*prefix))
            return nullptr;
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
    while (length && strchr(BLANKS, *text)) {
        text++;
        length--;
    }
    while (length && strchr(BLANKS, text[length - 1]))
        length--;

    return hwt_pool_slice(pool, text, length);
}

const char *hwt_next_field(struct pool *pool, const char **cursor, char separator)
{
    const char *start = *cursor;
    const char *end = strchr(start, separator);
    if (!end) {
        *cursor = nullptr;
        return hwt_trimmed(pool, start, strlen(start));
    }

    *cursor = end + 1;
    return hwt_trimmed(pool, start, (size_t)(end - start));
}

void hwt_split_fields(struct pool *pool, const char *line, char separator, const char **fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (line)
            fields[i] = hwt_next_field(pool, &line, separator);
        else
            fields[i] = "";
    }
}

const char *hwt_join(struct pool *pool, const char *const *items, size_t count, const char *separator)
{
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(separator) + strlen(items[i]);

    char *text = POOL_ARRAY(pool, char, size);
    if (!text)
        return "";

    char *end = text;
    for (size_t i = 0; i < count; i++)
        end += snprintf(end, size - (size_t)(end - text), "%s%s", i ? separator : "", items[i]);
    return text;
}

const char *hwt_doubled_percents(struct pool *pool, const char *text)
{
    char *doubled = POOL_ARRAY(pool, char, 2 * strlen(text) + 1);
    if (!doubled)
        return "";

    for (char *end = doubled; *text; text++) {
        if (*text == '%')
            *end++ = '%';
        *end++ = *text;
    }
    return doubled;
}

bool hwt_parse_integer(const char *text, uint64_t *number)
{
    const char *hexadecimal = hwt_after(text, "0x");
    if (hexadecimal && !hwt_made_of(hexadecimal, HEXADECIMAL_DIGITS))
        return false;
    if (!hexadecimal && !hwt_made_of(text, DIGITS))
        return false;

    errno = 0;
    *number = strtoull(text, nullptr, hexadecimal ? 16 : 10);
    return errno == 0;
}

/* Reads what follows the digits of a real number: nothing at all, or an exponent such as "e-3". */
static bool parse_exponent(const char *text, long *exponent)
{
    enum { MOST_DIGITS = 4 };
    *exponent = 0;
    if (!*text)
        return true;
    if (lower_case(*text) != 'e')
        return false;

    const char *digits = text + 1;
    if (*digits == '-' || *digits == '+')
        digits++;
    if (!hwt_made_of(digits, DIGITS) || strlen(digits) > MOST_DIGITS)
        return false;

    *exponent = strtol(text + 1, nullptr, 10);
    return true;
}

bool hwt_parse_real(const char *text, double *number)
{
    enum { LONGEST_MANTISSA = 100 };
    size_t sign_length = *text == '-' ? 1 : 0;
    size_t whole_length = sign_length + strspn(text + sign_length, DIGITS);
    const char *fraction = text + whole_length;
    if (*fraction == '.')
        fraction++;
    size_t decimals = strspn(fraction, DIGITS);

    size_t mantissa_length = whole_length + decimals;
    bool has_digits = mantissa_length > sign_length;
    if (!has_digits || mantissa_length > LONGEST_MANTISSA)
        return false;

    long exponent = 0;
    if (!parse_exponent(fraction + decimals, &exponent))
        return false;

    /* strtod wants the locale's decimal point, so it is given the number without one: 1.25 as 125e-2. */
    char plain[128];
    snprintf(plain, sizeof plain, "%.*s%.*se%ld", (int)whole_length, text, (int)decimals, fraction,
             exponent - (long)decimals);
    *number = strtod(plain, nullptr);
    return __builtin_isfinite(*number);
}

/* Reads "FIRST-LAST", or one number that is both. */
static bool parse_range(struct pool *pool, const char *text, uint64_t *first, uint64_t *last)
{
    const char *first_text = hwt_next_field(pool, &text, '-');
    if (!hwt_parse_integer(first_text, first))
        return false;

    if (!text) {
        *last = *first;
        return true;
    }
    return hwt_parse_integer(hwt_trimmed(pool, text, strlen(text)), last);
}

bool hwt_parse_ranges(struct pool *pool, const char *text, unsigned limit, struct numbers *numbers)
{
    *numbers = (struct numbers){};
    bool *seen = POOL_ARRAY(pool, bool, limit);
    if (!seen)
        return false;

    while (text) {
        const char *range = hwt_next_field(pool, &text, ',');
        uint64_t first = 0;
        uint64_t last = 0;
        if (!parse_range(pool, range, &first, &last))
            return false;
        if (first > last || last >= limit)
            return false;

        for (uint64_t number = first; number <= last; number++) {
            if (seen[number])
                continue;
            seen[number] = true;

            unsigned *item = POOL_APPEND(pool, numbers->items, numbers->count);
            if (item)
                *item = (unsigned)number;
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

/* The number of insertions, deletions and substitutions that turn one word into the other, over the first
 * LIMIT letters of each. It is Levenshtein's table, of which only the current row is kept. */
static size_t edit_distance(const char *word, const char *candidate)
{
    enum { LIMIT = 127 };
    size_t row[LIMIT + 1];
    size_t length = least(strlen(candidate), LIMIT);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;

    for (size_t i = 0; word[i] && i < LIMIT; i++) {
        size_t diagonal = row[0];
        row[0]++;
        for (size_t j = 1; j <= length; j++) {
            bool letters_differ = lower_case(word[i]) != lower_case(candidate[j - 1]);
            size_t substituted = diagonal + letters_differ;
            size_t inserted_or_deleted = least(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = least(substituted, inserted_or_deleted);
        }
    }
    return row[length];
}

void hwt_nearest_offer(struct nearest *nearest, const char *candidate)
{
    size_t distance = edit_distance(nearest->word, candidate);
    bool has_best = nearest->best[0] != '\0';
    if (has_best && distance >= nearest->distance)
        return;

    nearest->distance = distance;
    snprintf(nearest->best, sizeof nearest->best, "%s", candidate);
}

static bool is_ascii(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text > LAST_ASCII)
            return false;
    return true;
}

/* The length of the UTF-8 sequence that starts with this byte, or 0 if none does. */
static size_t sequence_length(unsigned char lead)
{
    if (lead <= LAST_ASCII)
        return 1;
    if (lead < 0xc0) /* 10xxxxxx only continues a sequence */
        return 0;
    if (lead < 0xe0) /* 110xxxxx */
        return 2;
    if (lead < 0xf0) /* 1110xxxx */
        return 3;
    if (lead <= 0xf4) /* 11110xxx, as far as the last code point */
        return 4;
    return 0;
}

size_t hwt_decode_utf8(const char *text, uint32_t *code_point)
{
    static const uint32_t smallest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = sequence_length(bytes[0]);
    *code_point = bytes[0];
    if (length <= 1)
        return length;

    /* The first byte gives the bits below its length marker. Each later one is 10xxxxxx, and gives six. */
    *code_point &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code_point = *code_point << 6 | (bytes[i] & 0x3fU);
    }

    bool is_overlong = *code_point < smallest_of_length[length];
    bool is_surrogate = *code_point >= FIRST_SURROGATE && *code_point <= LAST_SURROGATE;
    if (is_overlong || is_surrogate || *code_point > LAST_CODE_POINT)
        return 0;
    return length;
}

/* Gives the length of the repaired text, and writes it unless `repaired` is nullptr. */
static size_t repair_utf8(const char *text, char *repaired)
{
    enum { ESCAPE_LENGTH = sizeof "\\xNN" - 1 };
    size_t total = 0;
    while (*text) {
        uint32_t code_point = 0;
        size_t length = hwt_decode_utf8(text, &code_point);

        if (length) {
            if (repaired)
                memcpy(repaired + total, text, length);
            total += length;
            text += length;
        } else {
            if (repaired)
                snprintf(repaired + total, ESCAPE_LENGTH + 1, "\\x%02x", (unsigned char)*text);
            total += ESCAPE_LENGTH;
            text++;
        }
    }
    return total;
}

const char *hwt_valid_utf8(struct pool *pool, const char *text)
{
    if (is_ascii(text))
        return text;

    /* Every repair makes the text longer, so the same length means that it needs none. */
    size_t length = repair_utf8(text, nullptr);
    if (length == strlen(text))
        return text;

    char *repaired = POOL_ARRAY(pool, char, length + 1);
    if (!repaired)
        return "";
    repair_utf8(text, repaired);
    return repaired;
}
