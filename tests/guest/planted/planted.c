/* Takes the error's number from the variable PLANTED. */
#include "planted.h"

#include <stdlib.h>

enum planted_error planted_error;

__attribute__((constructor)) static void choose_error(void)
{
    const char *number = getenv("PLANTED");
    planted_error = number ? (enum planted_error)strtol(number, nullptr, 10) : NO_ERROR;
}
