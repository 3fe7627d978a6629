/* CSV as RFC 4180 has it, but with plain line ends. */
#ifndef HWT_FORMAT_CSV_H
#define HWT_FORMAT_CSV_H

#include "format/view.h"
#include "result/document.h"

/* Each writes one field and then `end`, which is a comma or a line end. The field is empty for nullptr, for a
 * number that is not finite or not `present`, and for a figure with no value. */
void hwt_csv_text(struct pool *pool, FILE *stream, const char *text, char end);
/* One field of several items. A backslash comes before any separator or backslash of their own. */
void hwt_csv_list(struct pool *pool, FILE *stream, const char *const *items, size_t count, char separator,
                  char end);
void hwt_csv_number(FILE *stream, long double number, char end);
void hwt_csv_number_if(FILE *stream, bool present, long double number, char end);
void hwt_csv_value(FILE *stream, const struct figure *figure, char end);

/* The fields kind, name and path. In the path, names are joined by "/", with "\" before their own "/" and
 * "\". */
void hwt_csv_identity(struct pool *pool, FILE *stream, const struct result *result);

#endif
