/* Makes one chosen allocation or call into src/sys fail, and keeps count of what has not been given back. */
#ifndef TESTS_FAKE_FAULTS_H
#define TESTS_FAKE_FAULTS_H

/* The build passes --wrap to the linker for every name that is defined with this. */
#define WRAP(type, name, parameters)                                                                         \
    type __real_##name parameters;                                                                           \
    type __wrap_##name parameters;                                                                           \
    type __wrap_##name parameters

/* The nth call from now fails, counting from 1, with that errno where it can have one. */
void plan_failure(long nth, int error);
bool failure_happened(void);
bool call_fails(void);
int planned_errno(void);

extern long live_mappings;

#endif
