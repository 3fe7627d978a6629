/* The errors that can be planted in the ways of reading. */
#ifndef TESTS_PLANTED_H
#define TESTS_PLANTED_H

enum planted_error {
    NO_ERROR,
    NARROW_REGISTER, /* a register loses one of its bits */
    HIGH_READ,       /* read() gives a thousandth too much */
    FULL_COVERAGE    /* read() hides multiplexing */
};

extern enum planted_error planted_error;

#endif
