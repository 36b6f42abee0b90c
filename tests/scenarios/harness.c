// `scenarios PATTERN SECONDS` runs the scenarios that match in one child process, and prints
// "pass|FAIL|skip <detail>".
// Expects a private working directory; everything the driver prints goes to stderr.
#include "scenario.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

enum { VARIANT_SECONDS = 15, MAX_SCENARIOS = 256 };
static const rlim_t MEMORY_LIMIT = 8192 * MIB;

static struct {
    const char *name;
    void (*body)(void);
} scenarios[MAX_SCENARIOS];
static int scenario_count;

static Report supervisor_report, *report = &supervisor_report;

void register_scenario(const char *name, void (*body)(void)) {
    if (scenario_count == MAX_SCENARIOS)
        abort();
    scenarios[scenario_count].name = name;
    scenarios[scenario_count++].body = body;
}

#define RECORD(field, format)                                                                      \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(report->field, sizeof report->field, format, arguments);                         \
        va_end(arguments);                                                                         \
    } while (0)

void step(const char *format, ...) {
    RECORD(step, format);
}

void note(const char *format, ...) {
    RECORD(note, format);
}

void fail(const char *format, ...) {
    RECORD(failure, format);
    _exit(1);
}

void skip(const char *reason) {
    note("%s", reason);
    report->skipped = report->finished = true;
    _exit(0);
}

void check_status(cl_int status, const char *call) {
    REQUIRE(status == CL_SUCCESS, "%.*s gave %d", (int)strcspn(call, "("), call, status);
}

void expect_exit(void) {
    report->finished = true;
}

Child spawn(void (*body)(int), int argument) {
    Report *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(shared != MAP_FAILED, "mmap: %m");
    fflush(NULL);
    pid_t pid = fork();
    REQUIRE(pid >= 0, "fork: %m");
    if (pid == 0) {
        report = shared;
        body(argument);
        step("process exit");
        expect_exit();
        exit(0);
    }
    return (Child){pid, shared};
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

const char *reap(Child child, int seconds) {
    const char *why = NULL;
    int status = 0;
    double deadline = now() + seconds;
    for (pid_t ended; (ended = waitpid(child.pid, &status, WNOHANG)) != child.pid; sleep_ms(5)) {
        REQUIRE(ended == 0, "waitpid: %m");
        if (!why && now() > deadline) {
            why = format("timeout after %d s", seconds);
            kill(child.pid, SIGKILL);
        }
    }
    Report *result = child.report;
    if (*result->failure)
        why = result->failure;
    else if (!why && WIFSIGNALED(status))
        why = format("SIG%s", sigabbrev_np(WTERMSIG(status)));
    else if (!why && (WEXITSTATUS(status) != 0 || !result->finished))
        why = format("host ended by exit(%d)", WEXITSTATUS(status));
    return why && *result->step ? format("%s [%s]", why, result->step) : why;
}

void use_cold_cache(void) {
    char name[] = "cache-XXXXXX";
    REQUIRE(mkdtemp(name), "mkdtemp: %m");
    char *path = realpath(name, NULL);
    setenv("XDG_CACHE_HOME", path, 1);
    setenv("HOME", path, 1);
}

void run_variants(void (*body)(int), int count) {
    const char *first = NULL;
    int failed = 0;
    for (int i = 0; i < count; i++) {
        step("variant %d of %d", i + 1, count);
        use_cold_cache();
        Child child = spawn(body, i);
        const char *why = reap(child, VARIANT_SECONDS);
        fprintf(stderr, "variant %d: %s\n", i + 1, why ? why : child.report->note);
        if (why && failed++ == 0)
            first = why;
    }
    step("%s", "");
    REQUIRE(!failed, "%d of %d variants, first: %s", failed, count, first);
    note("%d variants", count);
}

char *format(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    REQUIRE(vasprintf(&text, format, arguments) >= 0, "out of memory");
    va_end(arguments);
    return text;
}

char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    REQUIRE(file, "%s: %m", path);
    fseek(file, 0, SEEK_END);
    *size = ftell(file);
    rewind(file);
    char *data = calloc(*size + 1, 1);
    REQUIRE(data && fread(data, 1, *size, file) == *size, "%s: %m", path);
    fclose(file);
    return data;
}

void write_file(const char *path, const void *data, size_t size) {
    FILE *file = fopen(path, "wb");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0, "%s: %m", path);
}

void sleep_ms(int milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0) {
    }
}

size_t process_bytes(const char *field) {
    FILE *file = fopen("/proc/self/status", "r");
    REQUIRE(file, "process status: %m");
    char line[256];
    size_t kib = 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, field, strlen(field)) == 0)
            kib = strtoul(line + strlen(field), NULL, 10);
    fclose(file);
    REQUIRE(kib, "no %s in the process status", field);
    return kib * 1024;
}

int count_entries(const char *path) {
    DIR *directory = opendir(path);
    REQUIRE(directory, "%s: %m", path);
    int count = 0;
    for (struct dirent *entry; (entry = readdir(directory));)
        count += entry->d_name[0] != '.';
    closedir(directory);
    return count;
}

// The driver keeps up to four compilers warm, with a socket and an output file each. When it starts
// them is a matter of timing. A compile in the background holds more until it has ended.
int leaked_descriptors(int at_start) {
    enum { WARM_COMPILERS = 4 * 2, PATIENCE_MS = 10000, PAUSE_MS = 10 };
    for (int waited = 0;; waited += PAUSE_MS) {
        int leaked = count_entries("/proc/self/fd") - at_start - WARM_COMPILERS;
        if (leaked <= 0 || waited >= PATIENCE_MS)
            return leaked > 0 ? leaked : 0;
        sleep_ms(PAUSE_MS);
    }
}

static void limit_memory(rlim_t bytes) {
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0, "setrlimit: %m");
}

void limit_memory_growth(size_t bytes) {
    limit_memory(process_bytes("VmSize:") + bytes);
}

void restore_memory_limit(void) {
    limit_memory(MEMORY_LIMIT);
}

void capture_stdout(void) {
    fflush(stdout);
    int file = open("stdout.txt", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600);
    REQUIRE(file >= 0 && dup2(file, STDOUT_FILENO) >= 0, "stdout.txt: %m");
    close(file);
}

char *captured_stdout(size_t *size) {
    fflush(stdout);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return read_file("stdout.txt", size);
}

static const char *pattern;

static void run_scenarios(int) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    restore_memory_limit();
    int matched = 0;
    for (int i = 0; i < scenario_count; i++) {
        if (fnmatch(pattern, scenarios[i].name, 0) == 0) {
            step("%s", scenarios[i].name);
            scenarios[i].body();
            matched++;
        }
    }
    REQUIRE(matched, "no such scenario");
    require_healthy();
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    pattern = argv[1];
    Child child = spawn(run_scenarios, 0);
    const char *why = reap(child, atoi(argv[2]));
    if (why)
        printf("FAIL %s\n", why);
    else
        printf("%s %s\n", child.report->skipped ? "skip" : "pass", child.report->note);
    return why != NULL;
}
