/* The shared file that holds this process's table. Under the command it is a file in memory, handed over
 * through a socket; otherwise it is in a folder. No descriptor stays open, so the program may close them all. */
#include "agent.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

static struct lock_file *image;
static size_t image_size;
static tk_locks_options options;
static char path[sizeof settings.folder + 48];

static uint64_t limit_on(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? limit.rlim_cur : UINT64_MAX;
}

/* Growing a file past its limit would kill the program, and its address space is mainly its own. */
static size_t choose_size(void)
{
    uint64_t room = limit_on(RLIMIT_AS) / 8, file_room = limit_on(RLIMIT_FSIZE);
    room = room < file_room ? room : file_room;
    room = room < SIZE_MAX / 8 ? room : SIZE_MAX / 8;
    for (uint64_t rows = settings.capacity; rows > 0; rows /= 2) {
        /* Small tables still get room for stacks, and ids must fit in a place. */
        uint64_t detail_rows = rows < 1 << 13 ? 1 << 13 : rows < 1 << 19 ? rows : 1 << 19;
        options = (tk_locks_options){.size = sizeof options, .capacity = (size_t)rows, .flags = TK_LOCKS_ZEROED};
        options.detail_bytes = (size_t)detail_rows * 128;
        size_t table_size = tk_locks_size(&options);
        if (table_size != 0 && table_size < room && sizeof *image <= room - table_size)
            return sizeof *image + table_size;
    }
    return 0;
}

static char *append_number(char *end, uint64_t number)
{
    if (number >= 10)
        end = append_number(end, number / 10);
    *end = (char)('0' + number % 10);
    return end + 1;
}

static int create_in_folder(void)
{
    mkdir(settings.folder, 0700);
    for (uint64_t number = 0;; number++) {
        char *end = append_number(stpcpy(stpcpy(path, settings.folder), "/"), (uint64_t)getpid());
        strcpy(append_number(stpcpy(end, "-"), number), ".locks");
        int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
}

/* The setting is the command's user id, its socket's name and a password, with spaces between. */
static bool send_to_command(int file)
{
    char *name, *password;
    unsigned long user = strtoul(settings.command, &name, 10);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (*name++ != ' ' || !(password = strchr(name, ' ')) || (size_t)(password - name) >= sizeof address.sun_path)
        return false;
    memcpy(address.sun_path + 1, name, (size_t)(password - name));
    socklen_t address_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)(password - name));

    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof file)] = {0};
    struct iovec text = {password + 1, strlen(password + 1)};
    struct msghdr message = {
        .msg_iov = &text, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &file, sizeof file);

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

static int map(int file, size_t size)
{
    if (size == 0)
        return EFBIG;
    if (ftruncate(file, (off_t)size) != 0)
        return errno;
    /* After a fork it takes the place of the parent's, so no pointer into that is left dangling. */
    void *place = size == image_size ? image : NULL;
    void *mapping = mmap(place, size, PROT_READ | PROT_WRITE, MAP_SHARED | (place ? MAP_FIXED : 0), file, 0);
    if (mapping == MAP_FAILED)
        return errno;
    madvise(mapping, size, MADV_DONTDUMP);
    image = mapping, image_size = size;
    return 0;
}

struct lock_file *publish_image(void)
{
    bool has_command = settings.command[0] != '\0';
    int file = has_command ? memfd_create("tracekit-locks", MFD_CLOEXEC) : create_in_folder();
    /* If there is an image already, it is the parent's. */
    if (file < 0 && image)
        image->header.unseen_forks++;
    if (file < 0)
        return NULL;
    struct header header = {.magic = LOCK_FILE_MAGIC,
                            .pid = (uint64_t)getpid(),
                            .features = settings.features,
                            .sample = settings.sample,
                            .started_ns = monotonic_ns(),
                            .failure = (uint64_t)map(file, choose_size())};
    strncpy(header.program, program_invocation_short_name, sizeof header.program - 1);
    /* On a full disk a write fails, where a store would raise SIGBUS. */
    bool is_written = limit_on(RLIMIT_FSIZE) >= sizeof header && write(file, &header, sizeof header) == sizeof header;
    bool is_published = is_written && (!has_command || send_to_command(file));
    close(file);
    return is_published && header.failure == 0 ? image : NULL;
}

size_t image_extent(uintptr_t *start)
{
    *start = (uintptr_t)image;
    return image_size;
}

/* Makes sure that no store into the file can find the disk full. */
static int reserve(void)
{
    int file = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    /* The program may have given up its rights, or changed its root, since the file was made. */
    if (file < 0)
        return madvise(image, image_size, MADV_POPULATE_WRITE) == 0 ? 0 : errno == EFAULT ? ENOSPC : errno;
    int failure = limit_on(RLIMIT_FSIZE) < image_size ? EFBIG : posix_fallocate(file, 0, (off_t)image_size);
    /* What it did get is of more use to the program. */
    if (failure != 0 && ftruncate(file, sizeof(struct header)) != 0)
        failure = errno;
    close(file);
    return failure;
}

tk_locks *start_table(void)
{
    tk_locks *locks = NULL;
    options.ticks_per_second = ticks_per_second();
    if (settings.command[0] == '\0')
        image->header.failure = (uint64_t)reserve();
    if (image->header.failure == 0)
        image->header.has_table = tk_locks_init(image->table, image_size - sizeof *image, &options, &locks) == TK_OK;
    return locks;
}
