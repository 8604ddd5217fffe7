#include "file.h"
#include "clock.h"
#include "reals.h"
#include "settings.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { PAGE = 4096, BYTES_PER_LOCK = 512, USUAL_LEAST_BYTES = 1 << 21, LEAST_BYTES = 1 << 18 };

struct file file;

static uint64_t limit_on(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : UINT64_MAX;
}

/* Growing a file past its limit would kill the program, and its address space is mainly its own. */
static size_t choose_size(void)
{
    uint64_t room = MIN(limit_on(RLIMIT_AS) / 8, limit_on(RLIMIT_FSIZE));
    uint64_t wanted = MIN(MAX(settings.capacity * BYTES_PER_LOCK, USUAL_LEAST_BYTES), LARGEST_FILE_BYTES);
    return room < LEAST_BYTES ? 0 : (size_t)MIN(wanted, room) / PAGE * PAGE;
}

static char *append_number(char *end, uint64_t number)
{
    if (number >= 10)
        end = append_number(end, number / 10);
    *end = (char)('0' + number % 10);
    return end + 1;
}

static int create_in_directory(void)
{
    static char path[sizeof settings.directory + 48];
    mkdir(settings.directory, 0700);
    for (uint64_t number = 0;; number++) {
        char *end = append_number(stpcpy(stpcpy(path, settings.directory), "/"), (uint64_t)getpid());
        strcpy(append_number(stpcpy(end, "-"), number), ".locks");
        int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor;
    }
}

/* The setting is the command's user id, its socket's name and a password, with spaces between. */
static NOINLINE bool send_to_command(int descriptor)
{
    char *name, *password;
    unsigned long user = strtoul(settings.command, &name, 10);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (*name++ != ' ' || !(password = strchr(name, ' ')) || (size_t)(password - name) >= sizeof address.sun_path)
        return false;
    memcpy(address.sun_path + 1, name, (size_t)(password - name));
    socklen_t address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)(password - name));

    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof descriptor)] = {0};
    struct iovec text = {password + 1, strlen(password + 1)};
    struct msghdr message = {
        .msg_iov = &text, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);

    int line = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (line < 0)
        return false;
    /* A command that is stopped must not stop the program. One that is gone may have a stranger in its place. */
    setsockopt(line, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = 1}, sizeof(struct timeval));
    struct ucred peer;
    bool is_sent = connect(line, (struct sockaddr *)&address, address_size) == 0 &&
                   getsockopt(line, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
                   peer.uid == user && sendmsg(line, &message, MSG_NOSIGNAL) > 0;
    close(line);
    return is_sent;
}

static int map(int descriptor, size_t size)
{
    if (size == 0)
        return EFBIG;
    if (ftruncate(descriptor, (off_t)size) != 0)
        return errno;
    /* After a fork it takes the place of the parent's. It can be written only once mlockall no longer applies to it. */
    void *place = size <= file.size ? file.header : NULL;
    void *mapping = mmap(place, size, PROT_NONE, MAP_SHARED | (place ? MAP_FIXED : 0), descriptor, 0);
    if (mapping == MAP_FAILED)
        return errno;
    file = (struct file){mapping, size};
    munlock(mapping, size);
    madvise(mapping, size, MADV_DONTDUMP);
    /* Reading ahead would fill the page cache with zeros. */
    madvise(mapping, size, MADV_RANDOM);
    return mprotect(mapping, size, PROT_READ | PROT_WRITE) == 0 ? 0 : errno;
}

bool publish_file(uint64_t notices)
{
    static struct header header;
    bool has_command = settings.command[0] != '\0';
    int descriptor = has_command ? memfd_create("tracekit-locks", MFD_CLOEXEC) : create_in_directory();
    if (descriptor < 0) {
        if (file.header)
            ADD(file.header->unseen_forks, 1);
        return false;
    }
    size_t size = choose_size();
    header = (struct header){.magic = LOCK_FILE_MAGIC,
                             .pid = (uint64_t)getpid(),
                             .features = settings.features,
                             .sample = settings.sample,
                             .started_ns = system_ns(CLOCK_MONOTONIC),
                             .failure = (uint64_t)map(descriptor, size),
                             .used = sizeof header,
                             .notices = notices};
    header.size = header.failure == 0 ? size : sizeof header;
    strncpy(header.program, program_invocation_short_name, sizeof header.program - 1);
    /* On a full disk a write fails, where a store would raise SIGBUS. */
    bool is_written = limit_on(RLIMIT_FSIZE) >= sizeof header && write(descriptor, &header, sizeof header) == sizeof header;
    bool is_published = is_written && (!has_command || send_to_command(descriptor));
    close(descriptor);
    if (!is_published || header.failure != 0)
        file = (struct file){0};
    return file.header != NULL;
}

/* Has the kernel add 0 to a word of each page, which fails where a store would find the disk full and raise SIGBUS.
 * No sandbox forbids this call. */
static bool reserve(uint64_t start, uint64_t end)
{
    for (uint64_t page = start / PAGE * PAGE; page < end && settings.command[0] == '\0'; page += PAGE) {
        long word = (long)at_offset((uint32_t)MAX(page, start));
        if (system_call(SYS_futex, word, FUTEX_WAKE_OP_PRIVATE, 0, 0, word, FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) == -EFAULT)
            return false;
    }
    return true;
}

void *allocate(size_t bytes)
{
    bytes = (bytes + RECORD_ALIGN - 1) / RECORD_ALIGN * RECORD_ALIGN;
    for (;;) {
        uint64_t start = LOAD(file.header->used);
        if (start > file.size || bytes > file.size - start || !reserve(start, start + bytes))
            return NULL;
        if (REPLACE_IF(file.header->used, start, start + bytes)) {
            struct record *record = at_offset((uint32_t)start);
            STORE(record->bytes, (uint32_t)bytes);
            return record;
        }
    }
}

void *allocate_private(size_t bytes)
{
    struct record *record = allocate(sizeof *record + bytes);
    if (!record)
        return NULL;
    publish(record, RECORD_PRIVATE);
    return record + 1;
}
