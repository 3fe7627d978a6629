/* A candidate scores for each of the name's words that it has, and loses a little for its own length. */
#include "event/similar.h"

#include <stdio.h>

#define SEPARATORS "_.:-"

enum { FOR_WHOLE_WORD = 10, FOR_START_OF_WORD = 8, FOR_SHORTENED_WORD = 5, AGAINST_EACH_WORD = 3 };

struct word {
    const char *text;
    size_t length;
};

/* Its length is 0 at the end of the name. */
static struct word word_at(const char *text)
{
    text += strspn(text, SEPARATORS);
    return (struct word){text, strcspn(text, SEPARATORS)};
}

static struct word word_after(struct word word)
{
    return word_at(word.text + word.length);
}

/* Names are ASCII, in which this bit alone tells the cases apart. */
static bool is_same_letter(char one, char other)
{
    return (one | 0x20) == (other | 0x20);
}

/* A shortened word starts as the whole one does, and has its other letters in order. */
static int score_of_word(struct word shortened, struct word whole)
{
    if (!is_same_letter(*shortened.text, *whole.text))
        return 0;

    size_t found = 0;
    size_t at = 0;
    for (; at < whole.length && found < shortened.length; at++)
        if (is_same_letter(shortened.text[found], whole.text[at]))
            found++;
    if (found < shortened.length)
        return 0;

    int for_each_letter = FOR_SHORTENED_WORD;
    if (found == whole.length)
        for_each_letter = FOR_WHOLE_WORD;
    else if (found == at)
        for_each_letter = FOR_START_OF_WORD;
    return for_each_letter * (int)found;
}

static int score_of(const char *name, const char *candidate)
{
    int score = 0;
    for (struct word wanted = word_at(name); wanted.length; wanted = word_after(wanted)) {
        int best = 0;
        for (struct word word = word_at(candidate); word.length; word = word_after(word)) {
            bool is_shorter = word.length < wanted.length;
            int of_word = is_shorter ? score_of_word(word, wanted) : score_of_word(wanted, word);
            if (of_word > best)
                best = of_word;
        }
        score += best;
    }

    for (struct word word = word_at(candidate); word.length; word = word_after(word))
        score -= AGAINST_EACH_WORD;
    return score;
}

void hwt_similar_offer(struct similar *similar, const char *candidate)
{
    int score = score_of(similar->name, candidate);
    size_t rank = MOST_SIMILAR_NAMES;
    while (rank > 0 && score > similar->scores[rank - 1])
        rank--;
    if (rank == MOST_SIMILAR_NAMES || strlen(candidate) >= SIMILAR_NAME_SIZE)
        return;

    size_t moved = MOST_SIMILAR_NAMES - 1 - rank;
    memmove(similar->scores + rank + 1, similar->scores + rank, moved * sizeof *similar->scores);
    memmove(similar->best + rank + 1, similar->best + rank, moved * sizeof *similar->best);
    similar->scores[rank] = score;
    snprintf(similar->best[rank], SIMILAR_NAME_SIZE, "%s", candidate);
}

const char *hwt_similar_names(struct pool *pool, const struct similar *similar)
{
    const char *names[MOST_SIMILAR_NAMES];
    size_t count = 0;
    for (; count < MOST_SIMILAR_NAMES && similar->scores[count] > 0; count++)
        names[count] = similar->best[count];
    return count ? hwt_pool_copy(pool, hwt_join(pool, names, count, ", ")) : nullptr;
}
