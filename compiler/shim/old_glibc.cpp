// What Debian's LLVM takes from a glibc newer than 2.28, so that the compiler can do with that one.
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <sys/random.h>

#pragma GCC visibility push(hidden)
extern "C" {

uint32_t arc4random() {
    uint32_t bits = 0;
    while (getrandom(&bits, sizeof bits, 0) < 0 && errno == EINTR) {
    }
    return bits;
}

// Only for LLVM's statistics of memory, which are never printed here.
struct Statistics {
    size_t fields[10];
};
Statistics mallinfo2() { return {}; }

// Zero says that there may be threads, which is always safe.
char __libc_single_threaded = 0;
}
#pragma GCC visibility pop
