/* Counts the whole process, leaving out a part, and prints a table on stderr. */
#include <hwtally.h>

static void work(long rounds)
{
    for (volatile long i = 0; i < rounds; i++)
        continue;
}

int main(void)
{
    hwtally_session_start();
    work(5000000);
    hwtally_session_pause();
    work(20000000); /* not counted */
    hwtally_session_start();
    work(5000000);
    return hwtally_session_end() < 0;
}
