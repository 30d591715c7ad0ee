#include "state.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char lines[1 << 18]; /* NUL-separated, ended by an empty line */
static pthread_once_t loaded = PTHREAD_ONCE_INIT;

/* A hash table of the lines by their key, so that a benchmark times the product and not this file. */
enum { SLOTS = 1 << 14 };
static unsigned starts[SLOTS]; /* one more than a line's offset; 0 is free */

static unsigned* slot_for(const char* key, size_t length) {
    unsigned hash = 5381;
    for (size_t i = 0; i < length; i++) hash = hash * 33 + (unsigned char)key[i];
    for (unsigned tries = 0;; tries++) {
        unsigned* slot = &starts[(hash * 2654435761U / (1U << 18) + tries) % SLOTS];
        const char* line = lines + *slot - (*slot > 0);
        if (!*slot || tries == SLOTS || (strncmp(line, key, length) == 0 && line[length] == '=')) return slot;
    }
}

static void load(void) {
    FILE* file = fopen("/run/simnode/state", "re");
    if (!file) return;
    size_t size = fread(lines, 1, sizeof lines - 2, file);
    fclose(file);
    for (size_t i = 0; i < size; i++)
        if (lines[i] == '\n') lines[i] = '\0';
    for (const char* line = lines; *line; line += strlen(line) + 1) {
        unsigned* slot = slot_for(line, strcspn(line, "="));
        if (!*slot) *slot = (unsigned)(line - lines) + 1; /* the first line for a key wins */
    }
}

static const char* lookup(const char* format, va_list args) {
    char key[160];
    size_t length = (size_t)vsnprintf(key, sizeof key, format, args);
    pthread_once(&loaded, load);
    unsigned start = *slot_for(key, length);
    return start ? lines + start + length : "";
}

const char* sim_text(const char* key, ...) {
    va_list args;
    va_start(args, key);
    const char* value = lookup(key, args);
    va_end(args);
    return value;
}

long long sim_int(const char* key, ...) {
    va_list args;
    va_start(args, key);
    const char* value = lookup(key, args);
    va_end(args);
    return atoll(value);
}

/* SIMNODE_TRACE names a file that gets a line for each call. SIMNODE_START_MS and SIMNODE_CALL_MS slow them down. */
static void observe(const char* scope, const char* function) {
    if (strchr(scope, '.')) return; /* the same call again, for one device */
    const char* delay = getenv(strcmp(function, "init") == 0 ? "SIMNODE_START_MS" : "SIMNODE_CALL_MS");
    if (delay) usleep(1000 * (useconds_t)atoi(delay));
    const char* trace = getenv("SIMNODE_TRACE");
    FILE* file = trace ? fopen(trace, "ae") : NULL;
    if (!file) return;
    fprintf(file, "%s %s\n", scope, function);
    fclose(file);
}

/* As without persistence mode: the driver opens each GPU's device file, and each takes SIMNODE_GPU_START_MS. */
static void start_gpus(void) {
    const char* delay = getenv("SIMNODE_GPU_START_MS");
    for (int gpu = 0; delay && gpu < sim_int("gpus"); gpu++) {
        char path[32];
        snprintf(path, sizeof path, "/dev/nvidia%lld", sim_int("gpu.%d.minor", gpu));
        usleep(1000 * (useconds_t)atoi(delay));
        if (open(path, O_RDWR | O_CLOEXEC) < 0) abort();
    }
}

int sim_fault(const char* scope, const char* function) {
    observe(scope, function);
    if (strcmp(function, "init") == 0 && strcmp(scope, "verbs") != 0) start_gpus();
    int length = (int)strlen(function);
    if (length > 3 && strncmp(function + length - 3, "_v", 2) == 0) length -= 3;
    const char* fault = sim_text("%s.calls.%.*s", scope, length, function);
    if (strcmp(fault, "crash") == 0) raise(SIGSEGV);
    if (strcmp(fault, "slow") == 0) sleep(3);
    if (strcmp(fault, "hang") == 0)
        for (;;) pause();
    static bool spent;
    if (*fault && getenv("SIMNODE_FAULT_ONCE")) {
        if (spent) return 0;
        spent = true;
    }
    return atoi(fault);
}

int sim_host(void) { return atoi(getenv("SIMNODE_HOST") ?: "0"); }

static long long pci_number(const char* text) {
    unsigned domain = 0, bus, device, function = 0;
    if (sscanf(text, "%x:%x:%x.%x", &domain, &bus, &device, &function) < 3) {
        domain = 0;
        if (sscanf(text, "%x:%x.%x", &bus, &device, &function) != 3) return -1;
    }
    return (long long)domain << 16 | bus << 8 | device << 3 | function;
}

bool sim_same_pci(const char* a, const char* b) { return pci_number(a) >= 0 && pci_number(a) == pci_number(b); }

void sim_uuid_bytes(const char* text, unsigned char out[16]) {
    memset(out, 0, 16);
    if (strncmp(text, "GPU-", 4) == 0) text += 4;
    for (int i = 0; i < 16 && text[0] && text[1]; i++, text += 2) {
        if (*text == '-') text++;
        sscanf(text, "%2hhx", &out[i]);
    }
}
