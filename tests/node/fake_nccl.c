/* A libnccl whose all-reduce adds on the CPU, in the stand-in driver's host memory. FAKE_NCCL chooses a fault: corrupt,
 * slow, slow-once, or a function's name and then error, hang or crash. Its calls go to SIMNODE_TRACE, like the rig's
 * own. */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((used)) static const char strings[] = "NCCL version 2.29.7+cuda13.0\0NCCL_NVLS_ENABLE";
static float* buffers[8];
static int joined, rounds;
static size_t length;

static bool fault_is(const char* name) {
    const char* fault = getenv("FAKE_NCCL");
    return fault && strcmp(fault, name) == 0;
}

/* Returns ncclSystemError or 0. */
static int enter(const char* function) {
    const char* fault = getenv("FAKE_NCCL");
    if (!fault || strncmp(fault, function, strlen(function)) != 0) return 0;
    while (strstr(fault, " hang")) pause();
    if (strstr(fault, " crash")) raise(SIGSEGV);
    return 2;
}

static void trace(const char* call) {
    const char* path = getenv("SIMNODE_TRACE");
    FILE* file = path ? fopen(path, "ae") : NULL;
    if (!file) return;
    fprintf(file, "nccl %s\n", call);
    fclose(file);
}

int ncclCommInitAll(void** communicators, int count, const int* devices) {
    (void)devices;
    if (enter(__func__)) return 2;
    for (int i = 0; i < count; i++) {
        communicators[i] = &buffers[i];
        trace("ncclCommInit");
    }
    return 0;
}

int ncclCommDestroy(void* communicator) {
    trace("ncclCommDestroy");
    return communicator ? enter(__func__) : 4;
}

int ncclGroupStart(void) {
    joined = 0;
    return enter(__func__);
}

int ncclAllReduce(const void* from, void* to, size_t count, int type, int operation, void* communicator, void* stream) {
    enum { FLOAT = 7, SUM = 0, INVALID_ARGUMENT = 4 };
    if (from != to || type != FLOAT || operation != SUM || communicator != &buffers[joined] || stream)
        return INVALID_ARGUMENT;
    buffers[joined++] = to;
    length = count;
    return enter(__func__);
}

int ncclGroupEnd(void) {
    enum { ROUNDS_OF_FIRST_ATTEMPT = 13 };
    if (enter(__func__)) return 2;
    if (fault_is("slow") || (fault_is("slow-once") && rounds < ROUNDS_OF_FIRST_ATTEMPT)) usleep(20000);
    if (rounds++ > 0) return 0; /* only the first result is read */
    for (size_t i = 0; i < length; i++) {
        float sum = 0;
        for (int rank = 0; rank < joined; rank++) sum += buffers[rank][i];
        for (int rank = 0; rank < joined; rank++) buffers[rank][i] = sum;
    }
    if (fault_is("corrupt")) buffers[joined - 1][length - 1] += 1;
    return 0;
}

const char* ncclGetErrorString(int result) { return result == 2 ? "unhandled system error" : "invalid argument"; }
