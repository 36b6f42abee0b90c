/* Runs compiled kernels on memory that another process has laid out.
 *
 *     launcher IMAGE ADDRESS [OBJECT SYMBOL FRAME LOCAL PRIVATE GROUPS FLUSHES]...
 *
 * IMAGE is a file to be mapped at ADDRESS, and the kernels' results stay in it.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef void entry(uint64_t frame, uint64_t local, uint64_t private, uint64_t first, uint64_t end);

static uint64_t number(const char *text) { return strtoull(text, NULL, 10); }

int main(int count, char **words)
{
    int image = open(words[1], O_RDWR);
    void *address = (void *)number(words[2]);
    off_t size = lseek(image, 0, SEEK_END);
    if (mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED, image, 0) != address) {
        fprintf(stderr, "cannot map %s at %p\n", words[1], address);
        return 1;
    }
    for (char **call = words + 3; call < words + count; call += 7) {
        void *object = dlopen(call[0], RTLD_NOW);
        entry *kernel = object ? (entry *)dlsym(object, call[1]) : NULL;
        if (!kernel) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
        /* The bit FZ flushes denormals. */
        __asm__ volatile("msr fpcr, %0" : : "r"(number(call[6]) << 24));
        kernel(number(call[2]), number(call[3]), number(call[4]), 0, number(call[5]));
    }
    return 0;
}
