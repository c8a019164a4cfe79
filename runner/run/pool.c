#include "runner/run/pool.h"

#include "common/interrupt.h"
#include "sandbox/jail.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The second is how far past a job that does not fit we look for one that does. */
enum { DEFAULT_MOST = 1024, MOST_LOOK_AHEAD = 4096 };
#define LOOK_EVERY_SEC 0.1

struct worker {
    pid_t pid; /* 0 in a free slot */
    size_t job;
    struct demand demand;
};

struct state {
    const struct pool *pool;
    size_t slots;
    struct worker *workers;
    struct worker_status *statuses; /* shared with the workers; one for each slot */
    bool *started;                  /* for each job so far */
    size_t count;
    size_t first_waiting;
    size_t running;
    struct demand used;
    struct demand capacity; /* what can be used with ease */
    struct demand ceiling;
    bool is_stopping;
};

/* This holds under -j too. Past it, a pack could use up the host's limit and so go unscored. */
static bool is_under_ceiling(const struct state *state, struct demand demand)
{
    struct demand worker = machine_add_worker((struct demand){ 0 });
    size_t workers = state->running + 1;

    return state->used.memory_mb + demand.memory_mb + workers * worker.memory_mb <=
               state->ceiling.memory_mb &&
           state->used.processes + demand.processes + workers * worker.processes <=
               state->ceiling.processes;
}

static bool is_within_capacity(const struct state *state, struct demand demand)
{
    return state->used.memory_mb + demand.memory_mb <= state->capacity.memory_mb &&
           (demand.cpus <= 0 || state->used.cpus <= 0 ||
            state->used.cpus + demand.cpus <= state->capacity.cpus);
}

static bool fits(const struct state *state, struct demand demand)
{
    return !state->running || (is_under_ceiling(state, demand) &&
                               (state->pool->most || is_within_capacity(state, demand)));
}

static _Noreturn void be_worker(const struct pool *pool, size_t job,
                                struct worker_status *worker_status, pid_t supervisor)
{
    sigset_t none;

    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != supervisor)
        _exit(1);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    pool->work(pool->owner, job, worker_status);
    jail_await_witness();
#ifdef __SANITIZE_ADDRESS__
    exit(0); /* which looks for leaks */
#else
    fflush(NULL);
    _exit(0); /* the libraries' destructors would only touch pages that are about to go */
#endif
}

static void finish(struct state *state, size_t slot)
{
    struct worker *worker = &state->workers[slot];

    state->running--;
    state->used.memory_mb -= worker->demand.memory_mb;
    state->used.cpus -= worker->demand.cpus;
    state->used.processes -= worker->demand.processes;
    worker->pid = 0;
    if (!state->pool->done(state->pool->owner, worker->job, &state->statuses[slot]))
        state->is_stopping = true;
}

/* Returns false if the machine has no process to spare just now. */
static bool start(struct state *state, size_t job, struct demand demand)
{
    pid_t supervisor = getpid();
    size_t slot = 0;
    pid_t pid;

    if (state->pool->start && !state->pool->start(state->pool->owner, job)) {
        state->started[job] = true;
        return true;
    }
    while (state->workers[slot].pid)
        slot++;
    memset(&state->statuses[slot], 0, sizeof(struct worker_status));
    fflush(NULL);
    pid = fork();
    if (pid == 0)
        be_worker(state->pool, job, &state->statuses[slot], supervisor);
    if (pid < 0 && state->running)
        return false;
    state->workers[slot] = (struct worker){ pid, job, demand };
    state->started[job] = true;
    state->running++;
    state->used.memory_mb += demand.memory_mb;
    state->used.cpus += demand.cpus;
    state->used.processes += demand.processes;
    if (pid < 0) {
        ending_set(&state->statuses[slot].ending, END_SANDBOX, "cannot start a worker: %s",
                   strerror(errno));
        finish(state, slot);
    }
    return true;
}

static bool add_job(struct state *state)
{
    const struct pool *pool = state->pool;

    if (state->count == pool->count || state->count - state->first_waiting >= MOST_LOOK_AHEAD ||
        (pool->pull && !pool->pull(pool->owner)))
        return false;
    *ARRAY_PUSH(state->started, state->count) = false;
    return true;
}

static bool has_room(const struct state *state)
{
    return state->running < state->slots && !state->is_stopping && !interrupt_requested();
}

static void start_what_fits(struct state *state)
{
    const struct pool *pool = state->pool;

    for (size_t job = state->first_waiting;
         has_room(state) && (job < state->count || add_job(state)); job++) {
        struct demand demand = pool->demand(pool->owner, job);

        if (!state->started[job] && fits(state, demand) && !start(state, job, demand))
            break;
        while (state->first_waiting < state->count && state->started[state->first_waiting])
            state->first_waiting++;
    }
}

/* Returns whether any worker had ended. */
static bool reap(struct state *state)
{
    bool any = false;
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (size_t slot = 0; slot < state->slots; slot++) {
            if (state->workers[slot].pid != pid)
                continue;
            if (status != 0)
                ending_set(&state->statuses[slot].ending,
                           interrupt_requested() ? END_ABORTED : END_INTERNAL,
                           "the worker ended with %s %d", WIFEXITED(status) ? "status" : "signal",
                           WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
            finish(state, slot);
            any = true;
        }
    }
    return any;
}

static void look(const struct state *state)
{
    AUTO_FREE size_t *jobs = xcalloc(state->running, sizeof(*jobs));
    AUTO_FREE const struct worker_status **statuses = xcalloc(state->running, sizeof(void *));
    size_t count = 0;

    for (size_t slot = 0; slot < state->slots; slot++) {
        if (state->workers[slot].pid) {
            jobs[count] = state->workers[slot].job;
            statuses[count++] = &state->statuses[slot];
        }
    }
    state->pool->look(state->pool->owner, jobs, statuses, count);
}

static void supervise(struct state *state, const sigset_t *children)
{
    bool has_passed_on = false;
    double next_look = 0;

    start_what_fits(state);
    while (state->running) {
        sigtimedwait(children, NULL, &(struct timespec){ .tv_nsec = (long)(LOOK_EVERY_SEC * 1e9) });
        if (interrupt_requested() && !has_passed_on) {
            has_passed_on = true;
            for (size_t slot = 0; slot < state->slots; slot++)
                if (state->workers[slot].pid)
                    kill(state->workers[slot].pid, SIGTERM);
        }
        if (reap(state))
            start_what_fits(state);
        if (state->pool->look && monotonic_seconds() >= next_look) {
            next_look = monotonic_seconds() + LOOK_EVERY_SEC;
            look(state);
        }
    }
}

void pool_run(const struct pool *pool)
{
    size_t slots = MAX(1, MIN(pool->count, pool->most ? pool->most : DEFAULT_MOST));
    size_t size = slots * sizeof(struct worker_status);
    void *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    AUTO_FREE struct worker *workers = xcalloc(slots, sizeof(*workers));
    struct state state = {
        .pool = pool,
        .slots = slots,
        .workers = workers,
        .statuses = must_allocate(shared == MAP_FAILED ? NULL : shared),
        .capacity = { machine_free_memory_mb() / 4 * 3, machine_cpus() },
        .ceiling = machine_ceiling(),
    };
    sigset_t children;
    sigset_t before;

    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, &before);
    supervise(&state, &children);
    sigprocmask(SIG_SETMASK, &before, NULL);
    munmap(shared, size);
    free(state.started);
}
