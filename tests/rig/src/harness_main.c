/* real-nccl: reads the options, and starts one process for each rank. See README.md. */
#include <err.h>
#include <getopt.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

enum { MAX_RANKS = 256 };

static _Noreturn void usage(void) {
    errx(BAD_USAGE, "usage: real-nccl [--lib PATH] [--ranks PER_HOST] [--hosts N]\n"
                    "[--communicators N [--split SIZE]] [--mesh AxB[:N]] [--all-reduce[=BYTES]]\n"
                    "[--then barrier|training] [--estimate[=BYTES]]");
}

static long positive(const char* text, long most) {
    char* end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > most) usage();
    return value;
}

static enum program program_named(const char* name) {
    if (strcmp(name, "barrier") == 0) return BARRIER;
    if (strcmp(name, "training") != 0) usage();
    return TRAINING;
}

static void add_split(struct job* job, int size, int stride) {
    int world = job->hosts * job->ranks_per_host;
    if (job->split_count == MAX_SPLITS) errx(BAD_USAGE, "too many communicators");
    if (world % (size * stride)) errx(BAD_USAGE, "%d ranks cannot be split that way", world);
    job->splits[job->split_count++] = (struct split){size, stride};
}

static void add_meshes(struct job* job, const char* text) {
    int outer, inner, count = 1;
    if (sscanf(text, "%3dx%3d:%4d", &outer, &inner, &count) < 2 || outer < 1 || inner < 1) usage();
    while (count-- > 0) {
        add_split(job, outer, inner);
        add_split(job, inner, 1);
    }
}

static void parse(struct job* job, int argc, char** argv) {
    static const struct option options[] = {
        {"lib", required_argument, NULL, 'l'},        {"ranks", required_argument, NULL, 'r'},
        {"hosts", required_argument, NULL, 'h'},      {"communicators", required_argument, NULL, 'c'},
        {"split", required_argument, NULL, 's'},      {"mesh", required_argument, NULL, 'm'},
        {"all-reduce", optional_argument, NULL, 'a'}, {"then", required_argument, NULL, 't'},
        {"estimate", optional_argument, NULL, 'e'},   {0},
    };
    int communicators = 1, split = 0;
    const char* mesh = NULL;
    *job = (struct job){.library = "libnccl.so.2", .hosts = 1, .ranks_per_host = 8};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) switch (option) {
        case 'l': job->library = optarg; break;
        case 'r': job->ranks_per_host = (int)positive(optarg, 16); break;
        case 'h': job->hosts = (int)positive(optarg, MAX_RANKS / 16); break;
        case 'c': communicators = (int)positive(optarg, MAX_SPLITS); break;
        case 's': split = (int)positive(optarg, MAX_RANKS); break;
        case 'm': mesh = optarg; break;
        case 'a': job->all_reduce_bytes = optarg ? positive(optarg, 1L << 36) : 64 << 20; break;
        case 't': job->program = program_named(optarg); break;
        case 'e': job->estimate_bytes = optarg ? positive(optarg, 1L << 36) : 8L << 30; break;
        default: usage();
        }
    if (optind < argc) usage();
    if (job->estimate_bytes && job->hosts * job->ranks_per_host == 1) errx(BAD_USAGE, "--estimate needs two ranks");
    while (--communicators > 0) add_split(job, split ?: job->hosts * job->ranks_per_host, 1);
    if (mesh) add_meshes(job, mesh);
}

/* Makes this process, and the ranks it starts from now on, another copy of the node: the same
 * devices and addresses, with its own name, empty /dev/shm and multicast slots. */
static void become_host(int host) {
    char text[64];
    struct statvfs shm;
    if (statvfs("/dev/shm", &shm) != 0 || unshare(CLONE_NEWNS | CLONE_NEWUTS) != 0)
        err(HARNESS_FAILED, "host %d", host);
    snprintf(text, sizeof text, "size=%lu", shm.f_blocks * shm.f_frsize);
    if (mount("tmpfs", "/dev/shm", "tmpfs", 0, text) != 0) err(HARNESS_FAILED, "/dev/shm");
    snprintf(text, sizeof text, "host%d", host);
    if (sethostname(text, strlen(text)) != 0) err(HARNESS_FAILED, "sethostname");
    setenv("NCCL_HOSTID", text, 1);
    setenv("SIMNODE_HOST", text + strlen("host"), 1);
}

/* When a rank fails, the others get a moment to say so too. */
static int await(pid_t* ranks, int count) {
    int status = 0;
    for (int left = count; left > 0 && status == 0; left--) {
        pid_t ended = wait(&status);
        for (int i = 0; i < count; i++) {
            if (ranks[i] != ended) continue;
            if (WIFSIGNALED(status)) warnx("rank %d: %s", i, strsignal(WTERMSIG(status)));
            ranks[i] = 0;
        }
    }
    if (status == 0) return 0;
    sleep(1);
    for (int i = 0; i < count; i++)
        if (ranks[i]) kill(ranks[i], SIGKILL);
    while (wait(NULL) > 0) continue;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int main(int argc, char** argv) {
    if (access("/run/simnode/state", R_OK) != 0) errx(HARNESS_FAILED, "runs only inside simnode");
    struct job* job = mmap(NULL, sizeof *job, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (job == MAP_FAILED) err(HARNESS_FAILED, "mmap");
    parse(job, argc, argv);
    setlinebuf(stdout);
    mallopt(M_MMAP_THRESHOLD, 32 << 10); /* NCCL's mostly empty tables: 9 MB each, not 40 */
    setenv("NCCL_DEBUG", "INFO", 0);
    setenv("SIMNODE_QUEUE_PAIRS", "idle", 1);

    int world = job->hosts * job->ranks_per_host;
    pthread_barrierattr_t shared;
    pthread_barrierattr_init(&shared);
    pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(&job->barrier, &shared, world);

    pid_t ranks[MAX_RANKS];
    for (int rank = 0; rank < world; rank++) {
        if (rank > 0 && rank % job->ranks_per_host == 0) become_host(rank / job->ranks_per_host);
        ranks[rank] = fork();
        if (ranks[rank] < 0) err(HARNESS_FAILED, "fork");
        if (ranks[rank] == 0) run_rank(job, rank);
    }
    return await(ranks, world);
}
