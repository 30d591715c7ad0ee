/* Preloaded on a simulated node. As the real driver does, the stand-ins then show a process only the GPUs whose
 * device files its cgroup allows, numbered from 0. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MOST_GPUS = 64, LARGEST_STATE = 1 << 18 };

static void copy_allowed_gpus(FILE* from, FILE* to) {
    int number[MOST_GPUS], count = 0;
    char line[1024];
    for (int gpu = 0; gpu < MOST_GPUS; gpu++) {
        snprintf(line, sizeof line, "/dev/nvidia%d", gpu);
        number[gpu] = access(line, R_OK) == 0 ? count++ : -1;
    }
    fprintf(to, "gpus=%d\n", count); /* the first line with a name wins */
    while (fgets(line, sizeof line, from)) {
        int gpu = 0, end = 0;
        if (sscanf(line, "gpu.%d%n", &gpu, &end) != 1)
            fputs(line, to);
        else if (number[gpu] >= 0)
            fprintf(to, "gpu.%d%s", number[gpu], line + end);
    }
}

FILE* fopen(const char* path, const char* mode) {
    FILE* (*next)(const char*, const char*) = dlsym(RTLD_NEXT, "fopen");
    FILE* file = next(path, mode);
    if (!file || strcmp(path, "/run/simnode/state") != 0) return file;
    FILE* state = fmemopen(NULL, LARGEST_STATE, "w+");
    copy_allowed_gpus(file, state);
    fclose(file);
    rewind(state);
    return state;
}
