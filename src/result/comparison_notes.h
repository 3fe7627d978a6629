/* The note that explains a row's verdict. */
#ifndef HWT_RESULT_COMPARISON_NOTES_H
#define HWT_RESULT_COMPARISON_NOTES_H

#include "result/compared.h"

/* For a row that has been judged. nullptr if there is nothing to say. */
const char *hwt_note_on_row(struct pool *pool, const struct compared *row, const struct rules *rules);

#endif
