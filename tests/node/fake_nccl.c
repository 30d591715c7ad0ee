/* A libnccl whose all-reduce adds on the CPU, in the stand-in driver's host memory. Its calls go to SIMNODE_TRACE, like
 * the rig's own.
 *
 * FAKE_NCCL         A fault: corrupt, slow, slow-once, or a function's name and then error, hang, crash or compiles
 *                   (three seconds). After "far " it strikes only in a communicator that spans hosts, and after
 *                   "wide " only in one over three or more.
 * FAKE_NCCL_PATH    The fault strikes only while the variables leave this in use: p2p at a distance (NVL, PIX or PHB),
 *                   cumem, nvls or gpudirect.
 * FAKE_NCCL_HOLDS   For how many seconds from its start a hang keeps the GPUs busy, by SIMNODE_BUSY_UNTIL.
 * FAKE_NCCL_HOSTS   The hosts that have the fault, between commas; by default all.
 * FAKE_NCCL_FOLDER  Where the processes of one communicator meet, in a file that its id names.
 * FAKE_NCCL_MS      What an all-reduce between processes takes; a slow one takes five times that.
 * FAKE_NCCL_LOG     INFO messages to log, between bars. */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

enum { SYSTEM_ERROR = 2, INVALID_ARGUMENT = 4, MOST_RANKS = 256, NAME_BYTES = 64, MOST_VALUES = 4 << 20 };

typedef struct {
    char path[128];
} unique_id;

struct meeting {
    atomic_int joined, added;
    atomic_bool is_slow;
    char hosts[MOST_RANKS][NAME_BYTES];
    float sum[MOST_VALUES];
};

__attribute__((used)) static const char strings[] =
    "NCCL version 2.29.7+cuda13.0\0NCCL_NVLS_ENABLE\0NCCL_CUMEM_ENABLE\0"
    "NCCL_P2P_LEVEL\0NCCL_P2P_DISABLE\0NCCL_SHM_DISABLE\0NCCL_NET_GDR_LEVEL";
static float* buffers[8];
static int joined, rounds, own_ranks, all_ranks, host_count;
static size_t length;
static struct meeting* meeting; /* null in a communicator of one process */
static int meeting_file;

static bool is_set_to(const char* variable, const char* value) {
    const char* seen = getenv(variable);
    return seen && strcmp(seen, value) == 0;
}

static bool uses_faulty_path(void) {
    static const char distances[] = "LOC NVL PIX PXB PHB SYS";
    const char *path = getenv("FAKE_NCCL_PATH"), *level = getenv("NCCL_P2P_LEVEL");
    if (!path) return true;
    if (strcmp(path, "cumem") == 0) return !is_set_to("NCCL_CUMEM_ENABLE", "0");
    if (strcmp(path, "nvls") == 0) return !is_set_to("NCCL_NVLS_ENABLE", "0");
    if (strcmp(path, "gpudirect") == 0) return !is_set_to("NCCL_NET_GDR_LEVEL", "LOC");
    return !is_set_to("NCCL_P2P_DISABLE", "1") && strstr(distances, path) <= strstr(distances, level ? level : "SYS");
}

static void hold_gpus(void) {
    const char *seconds = getenv("FAKE_NCCL_HOLDS"), *path = getenv("SIMNODE_BUSY_UNTIL");
    if (!seconds || !path) return;
    close(creat(path, 0600));
    utime(path, &(struct utimbuf){.modtime = time(NULL) + atoi(seconds)});
}

static const char* own_fault(void) {
    char host[NAME_BYTES] = "", entry[NAME_BYTES + 2], list[256];
    const char *fault = getenv("FAKE_NCCL"), *hosts = getenv("FAKE_NCCL_HOSTS");
    gethostname(host, sizeof host - 1);
    snprintf(entry, sizeof entry, ",%s,", host);
    snprintf(list, sizeof list, ",%s,", hosts ? hosts : host);
    if (!fault || !strstr(list, entry) || !uses_faulty_path()) return "";
    if (strncmp(fault, "far ", 4) == 0) return host_count > 1 ? fault + 4 : "";
    if (strncmp(fault, "wide ", 5) == 0) return host_count > 2 ? fault + 5 : "";
    return fault;
}

static bool fault_is(const char* name) { return strcmp(own_fault(), name) == 0; }

static void log_line(const char* level, const char* message, size_t size) {
    const char* path = getenv("NCCL_DEBUG_FILE");
    FILE* file = path ? fopen(path, "ae") : NULL;
    if (!file) return;
    fprintf(file, "host:1:1 [0] NCCL %s %.*s\n", level, (int)size, message);
    fclose(file);
}

static void log_choices(void) {
    const char *plugin = getenv("NCCL_NET_PLUGIN"), *nvls = getenv("NCCL_NVLS_ENABLE");
    if (plugin && plugin[0] == '/') log_line("INFO", "Using network Plugin", NAME_BYTES);
    if (nvls) log_line("INFO", strcmp(nvls, "0") == 0 ? "0 nvls channels" : "16 nvls channels", NAME_BYTES);
    for (const char* next = getenv("FAKE_NCCL_LOG"); next && *next; next += strspn(next, "|")) {
        log_line("INFO", next, strcspn(next, "|"));
        next += strcspn(next, "|");
    }
}

static int enter(const char* function) {
    const char* fault = own_fault();
    if (strncmp(fault, function, strlen(function)) != 0) return 0;
    if (strstr(fault, " compiles")) return (int)sleep(3);
    log_line("WARN", "the stand-in stops here", NAME_BYTES);
    hold_gpus();
    while (strstr(fault, " hang")) pause();
    if (strstr(fault, " crash")) raise(SIGSEGV);
    return SYSTEM_ERROR;
}

static void trace(const char* call) {
    const char* path = getenv("SIMNODE_TRACE");
    FILE* file = path ? fopen(path, "ae") : NULL;
    if (!file) return;
    fprintf(file, "nccl %s\n", call);
    fclose(file);
}

static void wait_for_all(const atomic_int* count) {
    while (*count < all_ranks) usleep(5000);
}

int ncclCommInitAll(void** communicators, int count, const int* devices) {
    (void)devices;
    if (enter(__func__)) return SYSTEM_ERROR;
    for (int i = 0; i < count; i++) {
        communicators[i] = &buffers[i];
        trace("ncclCommInit");
    }
    log_choices();
    return 0;
}

int ncclGetUniqueId(unique_id* id) {
    const char* folder = getenv("FAKE_NCCL_FOLDER");
    if (enter(__func__) || !folder) return SYSTEM_ERROR;
    trace("ncclGetUniqueId");
    snprintf(id->path, sizeof id->path, "%s/meeting-XXXXXX", folder);
    int file = mkstemp(id->path);
    return file < 0 || ftruncate(file, sizeof *meeting) != 0 || close(file) != 0 ? SYSTEM_ERROR : 0;
}

int ncclCommInitRank(void** communicator, int ranks, unique_id id, int rank) {
    if (enter(__func__)) return SYSTEM_ERROR;
    if (!meeting) {
        meeting_file = open(id.path, O_RDWR | O_CLOEXEC);
        meeting = mmap(NULL, sizeof *meeting, PROT_READ | PROT_WRITE, MAP_SHARED, meeting_file, 0);
    }
    if (meeting == MAP_FAILED) return SYSTEM_ERROR;
    if (rank < 0 || rank >= ranks || ranks > MOST_RANKS || meeting->hosts[rank][0]) return INVALID_ARGUMENT;
    gethostname(meeting->hosts[rank], NAME_BYTES - 1);
    meeting->joined++;
    all_ranks = ranks;
    *communicator = &buffers[own_ranks++];
    trace("ncclCommInit");
    return 0;
}

static int finish_joining(void) {
    wait_for_all(&meeting->joined);
    for (int rank = 0; rank < all_ranks; rank++) {
        int same = 0;
        while (strcmp(meeting->hosts[same], meeting->hosts[rank]) != 0) same++;
        host_count += same == rank;
    }
    if (fault_is("slow")) meeting->is_slow = true;
    log_choices();
    return 0;
}

static int end_communicator(const char* function, const void* communicator) {
    trace("ncclCommDestroy");
    return communicator ? enter(function) : INVALID_ARGUMENT;
}

int ncclCommDestroy(void* communicator) { return end_communicator(__func__, communicator); }
int ncclCommAbort(void* communicator) { return end_communicator(__func__, communicator); }

int ncclGroupStart(void) {
    joined = 0;
    return enter(__func__);
}

int ncclAllReduce(const void* from, void* to, size_t count, int type, int operation, void* communicator, void* stream) {
    enum { FLOAT = 7, SUM = 0 };
    if (from != to || type != FLOAT || operation != SUM || communicator != &buffers[joined] || stream)
        return INVALID_ARGUMENT;
    if (meeting && count > MOST_VALUES) return INVALID_ARGUMENT;
    buffers[joined++] = to;
    length = count;
    return enter(__func__);
}

static void add_up(void) {
    for (int rank = 1; rank < joined; rank++)
        for (size_t i = 0; i < length; i++) buffers[0][i] += buffers[rank][i];
    if (meeting) {
        flock(meeting_file, LOCK_EX);
        for (size_t i = 0; i < length; i++) meeting->sum[i] += buffers[0][i];
        flock(meeting_file, LOCK_UN);
        meeting->added += joined;
        wait_for_all(&meeting->added);
        memcpy(buffers[0], meeting->sum, length * sizeof(float));
    }
    for (int rank = 1; rank < joined; rank++) memcpy(buffers[rank], buffers[0], length * sizeof(float));
    if (fault_is("corrupt")) buffers[joined - 1][length - 1] += 1;
}

static void take_time(void) {
    enum { ROUNDS_OF_FIRST_ATTEMPT = 13, SLOWER = 5 };
    const char* usual = getenv("FAKE_NCCL_MS");
    if (meeting && usual) usleep(1000 * (useconds_t)atoi(usual) * (meeting->is_slow ? SLOWER : 1));
    if (!meeting && (fault_is("slow") || (fault_is("slow-once") && rounds < ROUNDS_OF_FIRST_ATTEMPT))) usleep(20000);
}

int ncclGroupEnd(void) {
    if (enter(__func__)) return SYSTEM_ERROR;
    if (joined == 0) return meeting ? finish_joining() : 0;
    take_time();
    if (rounds++ == 0) add_up(); /* only the first result is read */
    return 0;
}

/* The start of ncclSimInfo_t. Each all-reduce is said to take a millisecond. */
struct estimate {
    size_t size;
    unsigned magic, version;
    float microseconds;
};

int ncclGroupSimulateEnd(struct estimate* answer) {
    if (enter(__func__)) return SYSTEM_ERROR;
    if (joined == 0 || answer->size != sizeof *answer) return INVALID_ARGUMENT;
    answer->microseconds = 1000;
    return 0;
}

const char* ncclGetErrorString(int result) {
    return result == SYSTEM_ERROR ? "unhandled system error" : "invalid argument";
}
