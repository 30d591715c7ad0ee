/* Verbs: listing, opening and querying devices. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "verbs_standin.h"

enum { MAX_DEVICES = 64 };
static struct ibv_device devices[MAX_DEVICES];

__attribute__((constructor)) static void on_load(void) { sim_fault("verbs", "load"); }

int ibv_read_sysfs_file(const char* directory, const char* name, char* buffer, size_t size) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return -1;
    ssize_t length = read(file, buffer, size - 1);
    close(file);
    if (length > 0 && buffer[length - 1] == '\n') length--;
    if (length >= 0) buffer[length] = '\0';
    return (int)length;
}

const char* ibv_get_sysfs_path(void) { return "/sys"; }

const char* verbs_attribute(struct ibv_device* device, const char* format, ...) {
    static __thread char value[128];
    char name[128];
    va_list args;
    va_start(args, format);
    vsnprintf(name, sizeof name, format, args);
    va_end(args);
    return ibv_read_sysfs_file(device->ibdev_path, name, value, sizeof value) < 0 ? "" : value;
}

int verbs_fault(struct ibv_device* device, const char* function) {
    char scope[80];
    snprintf(scope, sizeof scope, "hca.%s", device->name);
    int error = sim_fault("verbs", function);
    if (!error) error = sim_fault(scope, function);
    if (error) errno = error;
    return error;
}

static void describe_devices(void) {
    for (int i = 0; i < MAX_DEVICES; i++) {
        struct ibv_device* device = &devices[i];
        char name[IBV_SYSFS_NAME_MAX];
        snprintf(device->dev_name, sizeof device->dev_name, "uverbs%d", i);
        snprintf(device->dev_path, sizeof device->dev_path, "/sys/class/infiniband_verbs/uverbs%d", i);
        if (ibv_read_sysfs_file(device->dev_path, "ibdev", name, sizeof name) <= 0) continue;
        snprintf(device->name, sizeof device->name, "%s", name);
        snprintf(device->ibdev_path, sizeof device->ibdev_path, "/sys/class/infiniband/%s", name);
        device->node_type = atoi(verbs_attribute(device, "node_type"));
        device->transport_type = device->node_type == IBV_NODE_CA ? IBV_TRANSPORT_IB : IBV_TRANSPORT_UNSPECIFIED;
    }
}

static int open_node(struct ibv_device* device) {
    char path[128];
    snprintf(path, sizeof path, "/dev/infiniband/%s", device->dev_name);
    return open(path, O_RDWR | O_CLOEXEC);
}

/* Like the real library, lists only the devices whose node in /dev exists. */
struct ibv_device** ibv_get_device_list(int* count) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (count) *count = 0;
    int error = sim_fault("verbs", "init");
    if (error) FAIL_WITH(error, NULL);
    if (access("/sys/class/infiniband_verbs", F_OK) != 0) FAIL_WITH(ENOSYS, NULL);
    pthread_once(&once, describe_devices);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): it is a list of pointers */
    struct ibv_device** list = calloc(MAX_DEVICES + 1, sizeof *list);
    int found = 0;
    for (int i = 0; list && i < MAX_DEVICES; i++) {
        int node = devices[i].name[0] ? open_node(&devices[i]) : -1;
        if (node < 0) continue;
        close(node);
        list[found++] = &devices[i];
    }
    if (count) *count = found;
    return list;
}

void ibv_free_device_list(struct ibv_device** list) { free(list); }
const char* ibv_get_device_name(struct ibv_device* device) { return device->name; }
int ibv_get_device_index(struct ibv_device* device) { return (int)(device - devices); }
int ibv_fork_init(void) { return 0; }
enum ibv_fork_status ibv_is_fork_initialized(void) { return IBV_FORK_UNNEEDED; }

__be64 ibv_get_device_guid(struct ibv_device* device) {
    unsigned long a = 0, b = 0, c = 0, d = 0;
    sscanf(verbs_attribute(device, "node_guid"), "%lx:%lx:%lx:%lx", &a, &b, &c, &d);
    return htobe64(a << 48 | b << 32 | c << 16 | d);
}

int ibv_query_device(struct ibv_context* context, struct ibv_device_attr* out) {
    struct ibv_device* device = context->device;
    if (verbs_fault(device, __func__)) return errno;
    *out = (struct ibv_device_attr){
        .node_guid = ibv_get_device_guid(device),
        .sys_image_guid = ibv_get_device_guid(device),
        .max_mr_size = UINT64_MAX,
        .page_size_cap = ~0xfffULL,
        .max_qp = 131072,
        .max_qp_wr = 32768,
        .max_sge = 30,
        .max_sge_rd = 30,
        .max_cq = 1 << 24,
        .max_cqe = (1 << 22) - 1,
        .max_mr = 1 << 24,
        .max_pd = 1 << 23,
        .max_qp_rd_atom = 16,
        .max_qp_init_rd_atom = 16,
        .atomic_cap = IBV_ATOMIC_HCA,
        .max_pkeys = 128,
    };
    snprintf(out->fw_ver, sizeof out->fw_ver, "%.63s", verbs_attribute(device, "fw_ver"));
    out->vendor_id = (uint32_t)sim_int("hca.%s.vendor_id", device->name);
    out->vendor_part_id = (uint32_t)strtoul(verbs_attribute(device, "device/device"), NULL, 0);
    while (*verbs_attribute(device, "ports/%d/state", out->phys_port_cnt + 1)) out->phys_port_cnt++;
    return 0;
}

static int query_device_ex(struct ibv_context* context, const struct ibv_query_device_ex_input* in,
                           struct ibv_device_attr_ex* out, size_t size) {
    struct ibv_device_attr_ex all = {0};
    int error = ibv_query_device(context, &all.orig_attr);
    all.phys_port_cnt_ex = all.orig_attr.phys_port_cnt;
    memset(out, 0, size);
    memcpy(out, &all, size < sizeof all ? size : sizeof all);
    return error;
}

struct ibv_context* ibv_open_device(struct ibv_device* device) {
    if (verbs_fault(device, __func__)) return NULL;
    int node = open_node(device);
    struct verbs_context* extended = node < 0 ? NULL : calloc(1, sizeof *extended);
    if (!extended) return NULL;
    extended->sz = sizeof *extended;
    extended->query_port = verbs_query_port;
    extended->query_device_ex = query_device_ex;
    extended->context = (struct ibv_context){.device = device,
                                             .cmd_fd = node,
                                             .async_fd = -1,
                                             .num_comp_vectors = 63,
                                             .abi_compat = __VERBS_ABI_IS_EXTENDED};
    return &extended->context;
}

/* No event ever comes. NCCL waits for one in a thread of its own. */
int ibv_get_async_event(struct ibv_context* context, struct ibv_async_event* event) {
    for (;;) pause();
}

int ibv_close_device(struct ibv_context* context) {
    verbs_fault(context->device, __func__);
    close(context->cmd_fd);
    free(verbs_get_ctx(context));
    return 0;
}

const char* ibv_node_type_str(enum ibv_node_type type) {
    return type == IBV_NODE_CA ? "InfiniBand channel adapter" : "unspecified";
}
