/* Shared by the parts of real-nccl, which runs NVIDIA's own libnccl on the simulated node. */
#pragma once

#include <nccl.h>
#include <pthread.h>
#include <stdbool.h>

enum { NCCL_FAILED = 1, BAD_USAGE = 2, HARNESS_FAILED = 125, MAX_SPLITS = 4096 };

struct split { /* divides the world into groups of `size` ranks that are `stride` apart */
    int size, stride;
};

enum program { NO_PROGRAM, BARRIER, TRAINING }; /* runs once every communicator exists */

struct job { /* in memory that all ranks share */
    const char* library;
    int hosts, ranks_per_host;
    size_t all_reduce_bytes, estimate_bytes; /* 0 for none */
    enum program program;
    int split_count;
    struct split splits[MAX_SPLITS];
    ncclUniqueId id;
    pthread_barrier_t barrier;
};

/* Loads the library, with its built-in CUDA runtime redirected to the stand-ins. */
void* load_redirected(const char* path);
_Noreturn void run_rank(struct job* job, int rank);
void report_usage(int host, const char* step);
/* From now on, a crash first prints the step and the library in which it happened. */
void report_crashes(int rank, const char* step);
