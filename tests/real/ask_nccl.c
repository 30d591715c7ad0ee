/* Asks a real libnccl what it chooses. It needs no GPU. The answers are in NCCL's log and on stdout.
 *
 *   ask_nccl                         the bootstrap interface
 *   ask_nccl NET_OFFSET GID_OFFSET   also the RDMA ports, and the GID of each adapter's first port. The offsets are
 *                                    those of ncclNetIb and ncclIbGetGidIndex in the library's symbol table. */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

struct network {
    const char* name;
    int (*init)(void*, unsigned long, void*, void*, void*);
};
typedef int (*gid_chooser)(struct ibv_context*, uint8_t, struct ibv_port_attr*, int*);

static void print_gids(gid_chooser choose) {
    void* verbs = dlopen("libibverbs.so.1", RTLD_NOW);
    struct ibv_device** (*list)(int*) = dlsym(verbs, "ibv_get_device_list");
    struct ibv_context* (*open_device)(struct ibv_device*) = dlsym(verbs, "ibv_open_device");
    int (*query_port)(struct ibv_context*, uint8_t, struct ibv_port_attr*) = dlsym(verbs, "ibv_query_port");
    for (struct ibv_device** device = list(NULL); device && *device; device++) {
        struct ibv_context* context = open_device(*device);
        struct ibv_port_attr port = {0};
        int index = -1;
        if (!context || query_port(context, 1, &port) != 0 || port.link_layer != IBV_LINK_LAYER_ETHERNET) continue;
        printf("GID %s %d\n", (*device)->name, choose(context, 1, &port, &index) == 0 ? index : -1);
    }
}

int main(int argc, char** argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    void* nccl = dlopen("libnccl.so.2", RTLD_NOW);
    if (!nccl) return fprintf(stderr, "%s\n", dlerror()), 2;
    char id[128];
    int (*get_unique_id)(char*) = dlsym(nccl, "ncclGetUniqueId");
    printf("RESULT %d\n", get_unique_id(id));
    if (argc < 3) return 0;

    int version = 0;
    ((int (*)(int*))dlsym(nccl, "ncclGetVersion"))(&version);
    Dl_info library;
    dladdr(get_unique_id, &library);
    char* base = library.dli_fbase;
    struct network* ib = (struct network*)(base + strtoul(argv[1], NULL, 16));
    void* context = NULL;
    int config[16] = {0};
    int failed = version >= 22800 ? ib->init(&context, 0, config, NULL, NULL) : ib->init(NULL, 0, NULL, NULL, NULL);
    if (!failed) print_gids((gid_chooser)(base + strtoul(argv[2], NULL, 16)));
    return 0;
}
