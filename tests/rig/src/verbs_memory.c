/* Verbs: protection domains and memory registration, charged against RLIMIT_MEMLOCK. */
#include <fcntl.h>
#include <linux/capability.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "verbs_standin.h"

struct region {
    struct ibv_mr mr;
    size_t pinned;
};
static atomic_size_t pinned_total;

static bool has_ipc_lock(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct data[2];
    return syscall(SYS_capget, &header, data) == 0 && data[0].effective >> CAP_IPC_LOCK & 1;
}

/* The kernel's rule: whole pages, summed over the process, unless it holds CAP_IPC_LOCK. */
static int pin(size_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    size_t total = atomic_fetch_add(&pinned_total, bytes) + bytes;
    if (total <= limit.rlim_cur || has_ipc_lock()) return 0;
    pinned_total -= bytes;
    return limit.rlim_cur == 0 ? EPERM : ENOMEM;
}

struct ibv_pd* ibv_alloc_pd(struct ibv_context* context) {
    if (verbs_fault(context->device, __func__)) return NULL;
    struct ibv_pd* pd = calloc(1, sizeof *pd);
    if (pd) pd->context = context;
    return pd;
}

int ibv_dealloc_pd(struct ibv_pd* pd) {
    verbs_fault(pd->context->device, __func__);
    free(pd);
    return 0;
}

static struct ibv_mr* add_region(struct ibv_pd* pd, void* address, size_t length, size_t pinned) {
    static atomic_uint keys = 0x1000;
    int error = pinned ? pin(pinned) : 0;
    if (error) FAIL_WITH(error, NULL);
    struct region* region = malloc(sizeof *region);
    if (!region) return NULL;
    unsigned key = keys++;
    region->mr =
        (struct ibv_mr){.context = pd->context, .pd = pd, .addr = address, .length = length, .lkey = key, .rkey = key};
    region->pinned = pinned;
    return &region->mr;
}

struct ibv_mr* ibv_reg_mr(struct ibv_pd* pd, void* address, size_t length, int access) {
    if (verbs_fault(pd->context->device, __func__)) return NULL;
    if (!address || !length) FAIL_WITH(length ? EFAULT : EINVAL, NULL);
    size_t page = (size_t)getpagesize();
    size_t pages = ((uintptr_t)address % page + length + page - 1) / page;
    return add_region(pd, address, length, pages * page);
}

struct ibv_mr* ibv_reg_mr_iova(struct ibv_pd* pd, void* address, size_t length, uint64_t iova, int access) {
    return ibv_reg_mr(pd, address, length, access);
}

struct ibv_mr* ibv_reg_mr_iova2(struct ibv_pd* pd, void* address, size_t length, uint64_t iova, unsigned access) {
    return ibv_reg_mr(pd, address, length, (int)access);
}

/* NCCL probes with descriptor -1: EBADF means supported, EOPNOTSUPP means not. */
struct ibv_mr* ibv_reg_dmabuf_mr(struct ibv_pd* pd, uint64_t offset, size_t length, uint64_t iova, int file,
                                 int access) {
    if (verbs_fault(pd->context->device, __func__)) return NULL;
    if (!sim_int("hca.%s.dma_buf", pd->context->device->name)) FAIL_WITH(EOPNOTSUPP, NULL);
    if (fcntl(file, F_GETFD) < 0) return NULL;
    return add_region(pd, (void*)offset, length, 0);
}

int ibv_dereg_mr(struct ibv_mr* mr) {
    verbs_fault(mr->context->device, __func__);
    pinned_total -= ((struct region*)mr)->pinned;
    free(mr);
    return 0;
}
