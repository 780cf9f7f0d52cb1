/* Counters with which the threads inside one kernel call share out and order tasks. */
#ifndef SKW2V_TASKS_H
#define SKW2V_TASKS_H

#include <stdint.h>

#if defined(_WIN32)
/* Not from windows.h, whose macros take ordinary words such as `near` and `far`. */
__declspec(dllimport) int __stdcall SwitchToThread(void);
static inline void yield_core(void) { SwitchToThread(); }
#else
#include <sched.h>
static inline void yield_core(void) { sched_yield(); }
#endif

static inline int64_t claim(int64_t *counter) {
    return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

/* Publishes this thread's writes, and gives the new count. */
static inline int64_t advance(int64_t *counter) {
    return __atomic_add_fetch(counter, 1, __ATOMIC_ACQ_REL);
}

static inline void advance_by(int64_t *counter, int64_t n) {
    __atomic_add_fetch(counter, n, __ATOMIC_ACQ_REL);
}

static inline int64_t peek(int64_t *counter) {
    return __atomic_load_n(counter, __ATOMIC_ACQUIRE);
}

/* True for the one thread that moves the counter from `turn` to the next. */
static inline int claim_turn(int64_t *counter, int64_t turn) {
    return peek(counter) == turn && __atomic_compare_exchange_n(
        counter, &turn, turn + 1, 0, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

static inline void wait_for(int64_t *counter, int64_t value) {
    /* Waits last microseconds, unless the awaited thread has lost its core: then offer ours. */
    for (int spins = 0; __atomic_load_n(counter, __ATOMIC_ACQUIRE) < value;) {
        if (spins >= 256) {
            yield_core();
            continue;
        }
        spins++;
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("yield");
#endif
    }
}

#endif
