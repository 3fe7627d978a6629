/* Prints how many instructions the program that it is given runs, by stepping through them. */
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    enum { SKIPPED = 77 };
    if (argc != 2)
        return 1;

    pid_t child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0)
            execv(argv[1], argv + 1);
        _exit(1);
    }

    long steps = 0;
    int status = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        ptrace(PTRACE_SINGLESTEP, child, nullptr, nullptr);
        steps++;
    }
    if (steps == 0) {
        puts("ptrace is not allowed here");
        return SKIPPED;
    }

    printf("%ld\n", steps);
    return 0;
}
