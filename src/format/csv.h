/* CSV as RFC 4180 has it, but with plain line ends. */
#ifndef HWT_FORMAT_CSV_H
#define HWT_FORMAT_CSV_H

#include "format/view.h"
#include "result/document.h"

/* Each writes a field and what follows it: a comma or a line end. NULL, and a number that is not finite, are
 * empty. */
void hwt_csv_text(struct pool *pool, FILE *stream, const char *text, char end);
void hwt_csv_number(FILE *stream, long double number, char end);
/* The fields kind, name and path. In the path, names are joined by "/", with "\" before their own "/" and
 * "\". */
void hwt_csv_identity(struct pool *pool, FILE *stream, const struct result *result);

#endif
