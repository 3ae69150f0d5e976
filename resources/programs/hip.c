// What clang's code for a HIP program calls, and the little of the runtime that must live in its process.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "transport.h"

#define CALL(name, ...) \
    __hipCall(name, sizeof((uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t), (uint64_t[]){__VA_ARGS__})

typedef struct { unsigned x, y, z; } dim3;
typedef struct { dim3 grid, block; size_t shared; void *stream; } Configuration;

enum { NOT_READY = 600, MOST_NESTED = 16 };
static __thread int last_error, nested; // a launch's argument may itself come from a launch
static __thread Configuration configurations[MOST_NESTED];
extern char __start_managed[] __attribute__((weak)), __stop_managed[] __attribute__((weak));

// The first word says which thread calls.
static int call_as_thread(const char *name, unsigned count, const uint64_t *words) {
    uint64_t all[1 + count];
    all[0] = (uint64_t)pthread_self();
    for (unsigned i = 0; i < count; i++) all[1 + i] = words[i];
    return explorer_call("hip", name, 1 + count, all);
}

// A thread starts at its parent's simulated time, and whoever joins it goes on from the time of its end.
typedef struct { void *(*function)(void *), *argument; sem_t is_announced; } Start;
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument);
int __real_pthread_join(pthread_t thread, void **result);

static void *run_thread(void *given) {
    while (sem_wait(&((Start *)given)->is_announced)) {}
    Start start = *(Start *)given;
    free(given);
    return start.function(start.argument);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *), void *argument) {
    Start *start = malloc(sizeof *start);
    if (!start) return EAGAIN;
    start->function = function, start->argument = argument;
    sem_init(&start->is_announced, 0, 0);
    int status = __real_pthread_create(thread, attributes, run_thread, start);
    if (status) return free(start), status;
    call_as_thread("hipStartThread", 1, (uint64_t[]){(uint64_t)*thread});
    sem_post(&start->is_announced);
    return 0;
}

int __wrap_pthread_join(pthread_t thread, void **result) {
    int status = __real_pthread_join(thread, result);
    if (!status) call_as_thread("hipJoinThread", 1, (uint64_t[]){(uint64_t)thread});
    return status;
}

int __hipCall(const char *name, unsigned count, const uint64_t *words) {
    int status = call_as_thread(name, count, words);
    if (status && status != NOT_READY) last_error = status;
    return status;
}

int __hipLastError(int clears) {
    if (!last_error) __hipCall("hipCheckFault", 0, NULL); // a kernel's fault lasts
    int status = last_error;
    if (clears) last_error = 0;
    return status;
}

// In place of a code object, each file carries its number.
void *__hipRegisterFatBinary(const char **wrapper) { return (void *)(1 + strtoul(wrapper[1], NULL, 10)); }
void __hipUnregisterFatBinary(void *file) {}

void __hipRegisterFunction(void *file, void *handle, const char *symbol) {
    CALL("hipRegisterFunction", (uint64_t)file - 1, (uint64_t)handle, (uint64_t)symbol);
}

void __hipRegisterVar(void *file, char *shadow, const char *symbol) {
    int is_managed = __start_managed <= shadow && shadow < __stop_managed;
    CALL("hipRegisterVariable", (uint64_t)file - 1, (uint64_t)shadow, (uint64_t)symbol, is_managed);
}

int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared, void *stream) {
    configurations[nested++ % MOST_NESTED] = (Configuration){grid, block, shared, stream};
    return 0;
}

int __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, void **stream) {
    Configuration *top = &configurations[--nested % MOST_NESTED];
    *grid = top->grid, *block = top->block, *shared = top->shared, *stream = top->stream;
    return 0;
}

int hipLaunchKernel(void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, void *stream) {
    return CALL("hipLaunchKernel", (uint64_t)kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                (uint64_t)arguments, shared, (uint64_t)stream);
}

// The handler is used once, so the access is tried again and ends the program as it would have.
static void explain_crash(int number, siginfo_t *info, void *context) {
    fflush(stdout);
    CALL("hipExplainCrash", (uint64_t)info->si_addr);
}

__attribute__((constructor(101))) static void start(void) {
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ); // so that its lines and ours keep their order in a pipe
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = explain_crash, .sa_flags = SA_SIGINFO | SA_RESETHAND}, NULL);
    __hipCall("hipCheckFault", 0, NULL); // from here on, this process ends with the simulator
}

// The sequence of glibc's rand(), an additive generator with lags of 31 and 3. Homework fills its arrays with
// it, and should get the numbers that it gets on the course's own machine.
static struct { uint32_t values[31]; unsigned next, is_seeded; } generator;

__attribute__((weak)) int rand(void) {
    if (!generator.is_seeded) srand(1);
    unsigned at = generator.next;
    generator.next = (at + 1) % 31;
    return (generator.values[(at + 3) % 31] += generator.values[at]) >> 1;
}

__attribute__((weak)) void srand(unsigned seed) {
    int64_t value = (int32_t)(seed ? seed : 1);
    for (int i = 0; i < 31; i++) {
        generator.values[i] = value;
        value = (value * 16807 % 2147483647 + 2147483647) % 2147483647;
    }
    generator.next = 0, generator.is_seeded = 1;
    for (int i = 0; i < 310; i++) rand();
}
