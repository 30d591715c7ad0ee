/* One rank: makes the world communicator, then each split, then runs the program, in step with the
 * other ranks. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "harness.h"

enum collective { ALL_REDUCE, BROADCAST, ALL_GATHER, REDUCE_SCATTER };
enum { SMALL = 1 << 10, LARGE = 64 << 20 }; /* bytes */

static struct job* job;
static ncclComm_t communicators[1 + MAX_SPLITS];
static void* library;
static int rank;
static char step[64];

#define NCCL(function) ((__typeof__(&(function)))dlsym(library, #function))

static void check(ncclResult_t result) {
    if (result == ncclSuccess) return;
    printf("real-nccl: rank %d FAILED in %s: %s\n", rank, step, NCCL(ncclGetErrorString)(result));
    _exit(NCCL_FAILED);
}

static void finish_step(void) {
    pthread_barrier_wait(&job->barrier);
    if (rank % job->ranks_per_host == 0) report_usage(rank / job->ranks_per_host, step);
    pthread_barrier_wait(&job->barrier);
}

static void collective(enum collective kind, size_t bytes, int number) {
    static const char* names[] = {"all-reduce", "broadcast", "all-gather", "reduce-scatter"};
    static void* data;
    size_t most = job->all_reduce_bytes > LARGE ? job->all_reduce_bytes : LARGE;
    if (!data && cudaMalloc(&data, most) != cudaSuccess) errx(HARNESS_FAILED, "no GPU memory");
    snprintf(step, sizeof step, "%s %d", names[kind], number);

    ncclComm_t group = communicators[number - 1];
    int size;
    check(NCCL(ncclCommCount)(group, &size));
    size_t count = bytes / sizeof(float), share = count / size;
    switch (kind) {
    case ALL_REDUCE: check(NCCL(ncclAllReduce)(data, data, count, ncclFloat, ncclSum, group, NULL)); break;
    case BROADCAST: check(NCCL(ncclBroadcast)(data, data, count, ncclFloat, 0, group, NULL)); break;
    case ALL_GATHER: check(NCCL(ncclAllGather)(data, data, share, ncclFloat, group, NULL)); break;
    case REDUCE_SCATTER: check(NCCL(ncclReduceScatter)(data, data, share, ncclFloat, ncclSum, group, NULL)); break;
    }
    finish_step();
}

static void finish_communicator(int number) {
    finish_step();
    if (job->all_reduce_bytes) collective(ALL_REDUCE, job->all_reduce_bytes, number);
}

static void run_program(void) {
    if (job->program == BARRIER) collective(ALL_REDUCE, SMALL, 1);
    if (job->program != TRAINING) return;
    for (int number = 1; number <= 1 + job->split_count; number++)
        for (enum collective kind = ALL_REDUCE; kind <= REDUCE_SCATTER; kind++) {
            collective(kind, LARGE, number);
            collective(kind, SMALL, number);
        }
}

/* NCCL plans and connects the world's all-reduce, and says how long it would take. */
static void estimate(size_t bytes) {
    if (!NCCL(ncclGroupSimulateEnd)) errx(HARNESS_FAILED, "--estimate needs NCCL 2.22 or later");
    void* data;
    if (cudaMalloc(&data, SMALL) != cudaSuccess) errx(HARNESS_FAILED, "no GPU memory");
    snprintf(step, sizeof step, "estimate");

    size_t count = (bytes + sizeof(float) - 1) / sizeof(float);
    ncclSimInfo_t answer = NCCL_SIM_INFO_INITIALIZER;
    check(NCCL(ncclGroupStart)());
    check(NCCL(ncclAllReduce)(data, data, count, ncclFloat, ncclSum, communicators[0], NULL));
    check(NCCL(ncclGroupSimulateEnd)(&answer));
    double world = job->hosts * job->ranks_per_host, microseconds = answer.estimatedTime;
    if (rank == 0)
        printf("real-nccl: estimate for %zu bytes: microseconds=%.1f busbw=%.1f\n", bytes, microseconds,
               bytes / microseconds / 1e3 * 2 * (world - 1) / world);
    pthread_barrier_wait(&job->barrier);
}

void run_rank(struct job* shared, int number) {
    job = shared;
    rank = number;
    library = load_redirected(job->library);
    report_crashes(rank, step);
    printf("real-nccl: rank %d is process %d\n", rank, getpid());
    cudaError_t error = cudaSetDevice(rank % job->ranks_per_host);
    if (error) errx(NCCL_FAILED, "rank %d: cudaSetDevice: %s", rank, cudaGetErrorString(error));

    snprintf(step, sizeof step, "communicator 1");
    if (rank == 0) check(NCCL(ncclGetUniqueId)(&job->id));
    pthread_barrier_wait(&job->barrier);
    check(NCCL(ncclCommInitRank)(communicators, job->hosts * job->ranks_per_host, job->id, rank));
    finish_communicator(1);

    for (int i = 1; i <= job->split_count; i++) {
        struct split split = job->splits[i - 1];
        int colour = rank / (split.size * split.stride) * split.stride + rank % split.stride;
        snprintf(step, sizeof step, "communicator %d", i + 1);
        check(NCCL(ncclCommSplit)(communicators[0], colour, rank, &communicators[i], NULL));
        finish_communicator(i + 1);
    }
    run_program();
    if (job->estimate_bytes) estimate(job->estimate_bytes);
    _exit(0);
}
