// Loads the module and checks its answer:  cudac run load.c -- ./mod.so
#include <dlfcn.h>
#include <stdio.h>

enum { no_driver = 35, no_device = 100, skipped = 77 };

int main(int argc, char** argv) {
    void* module = dlopen(argc > 1 ? argv[1] : "./mod.so", RTLD_NOW);
    int (*sum_to)(int, float*) = NULL;
    if (module != NULL) *(void**)&sum_to = dlsym(module, "sum_to");
    if (sum_to == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    float sum = 0;
    const int status = sum_to(1000, &sum);
    if (status == no_driver || status == no_device) {
        puts("The module loads, but there is no GPU to run it on.");
        return skipped;
    }
    printf("status %d, 1 + ... + 1000 = %.0f\n", status, sum);
    return status != 0 || sum != 500500;
}
