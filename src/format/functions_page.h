/* Grids of functions: the dearest of a result, and those that changed most in a comparison. */
#ifndef HWT_FORMAT_FUNCTIONS_PAGE_H
#define HWT_FORMAT_FUNCTIONS_PAGE_H

#include "format/page.h"
#include "result/document.h"

/* Neither adds anything if there are no functions to show. The heading may be nullptr. */
void hwt_lay_out_functions(struct page *page, const char *heading, const struct profile *profile);
void hwt_lay_out_changed_functions(struct page *page, const char *heading, struct changed_functions changes);

#endif
