// A stand-in for libcuda.so.1, with the GPUs that -DGPUS=80,90, lists. It notes each start in the file LOG.
#include <stdio.h>
#include <stdlib.h>

static const int installed[] = {GPUS 0};
static int visible[8];
static int count;

int cuInit(unsigned flags) {
    FILE* log = fopen(LOG, "a");
    fprintf(log, "cuInit %u\n", flags);
    fclose(log);
    const int total = sizeof installed / sizeof *installed - 1;
    const char* selection = getenv("CUDA_VISIBLE_DEVICES");
    if (selection == NULL) selection = "01234567";
    for (; *selection != '\0'; ++selection) {
        if (*selection >= '0' && *selection - '0' < total) visible[count++] = installed[*selection - '0'];
    }
    return count > 0 ? 0 : 100;
}

int cuDriverGetVersion(int* version) { return *version = VERSION, 0; }
int cuDeviceGetCount(int* result) { return *result = count, 0; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char* name, int size, int device) { return snprintf(name, size, "Model %d", visible[device]), 0; }

int cuDeviceGetAttribute(int* value, int attribute, int device) {
    return *value = attribute == 75 ? visible[device] / 10 : visible[device] % 10, 0;
}
