/* Preloaded into real-nccl, so that its job lasts long enough to be asked about. Once LATE_AFTER steps are done,
 * rank LATE_RANK sleeps for LATE_MILLISECONDS before each next one; without LATE_RANK, every rank does.
 * With ABORT_FROM, it first aborts the communicator whose address it reads from that pipe. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static long own_rank;

static long setting(const char* name, long otherwise) {
    const char* text = getenv(name);
    return text == NULL ? otherwise : strtol(text, NULL, 10);
}

/* real-nccl starts the ranks in order, so each inherits its own number. */
pid_t fork(void) {
    pid_t (*real)(void) = (pid_t(*)(void))dlsym(RTLD_NEXT, "fork");
    const pid_t child = real();
    if (child > 0) own_rank++;
    return child;
}

static void abort_communicator(const char* pipe) {
    char address[32] = "";
    const int descriptor = open(pipe, O_RDONLY);
    if (descriptor < 0 || read(descriptor, address, sizeof address - 1) <= 0) abort();
    close(descriptor);
    void* library = dlopen("libnccl.so.2", RTLD_NOW | RTLD_NOLOAD);
    int (*nccl_abort)(unsigned long) = (int (*)(unsigned long))dlsym(library, "ncclCommAbort");
    if (nccl_abort == NULL || nccl_abort(strtoul(address, NULL, 16)) != 0) abort();
}

int pthread_barrier_wait(pthread_barrier_t* barrier) {
    static int passed;
    int (*real)(pthread_barrier_t*) = (int (*)(pthread_barrier_t*))dlsym(RTLD_NEXT, "pthread_barrier_wait");
    const int result = real(barrier);
    /* The ranks meet once as they start, and twice after each step. */
    passed++;
    const int step_is_done = passed % 2 == 1 && passed / 2 >= setting("LATE_AFTER", 2);
    if (step_is_done && setting("LATE_RANK", own_rank) == own_rank) {
        const char* pipe = getenv("ABORT_FROM");
        if (pipe != NULL) abort_communicator(pipe);
        const long milliseconds = setting("LATE_MILLISECONDS", 0);
        nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
    }
    return result;
}
