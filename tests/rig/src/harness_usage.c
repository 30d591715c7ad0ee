/* What the ranks of one host hold at the moment. */
#include <stdio.h>
#include <sys/statvfs.h>

#include "harness.h"
#include "slots.h"

void report_usage(int host, const char* step) {
    struct statvfs shm = {0}; /* also counts the files that NCCL has already unlinked */
    statvfs("/dev/shm", &shm);
    printf("real-nccl: host %d after %s: shm_bytes=%lu shm_files=%lu multicast_slots=%d\n", host, step,
           (shm.f_blocks - shm.f_bfree) * shm.f_frsize, shm.f_files - shm.f_ffree - 1, slots_taken(host));
}
