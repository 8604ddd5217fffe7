// `culprit` holds a lock for 20 ms, 10 times, and three threads take it for no time. They print their own waiting.
// The first argument names the lock. With GLIB, ABSEIL or TBB defined, there is also `library`.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <future>
#include <map>
#include <mutex>
#include <pthread.h>
#include <semaphore>
#include <string>
#include <thread>
#include <unistd.h>
#include <vector>

#define NOINLINE __attribute__((noinline))

#if defined(GLIB)
#include <glib.h>
struct Library {
    GMutex mutex{};
    void lock() { g_mutex_lock(&mutex); }
    void unlock() { g_mutex_unlock(&mutex); }
};
#elif defined(ABSEIL)
#include <absl/synchronization/mutex.h>
struct Library {
    absl::Mutex mutex;
    void lock() { mutex.Lock(); }
    void unlock() { mutex.Unlock(); }
};
#elif defined(TBB)
#include <oneapi/tbb/mutex.h>
using Library = tbb::mutex;
#else
using Library = std::mutex;
#endif

struct Posix {
    sem_t semaphore;
    Posix() { sem_init(&semaphore, 0, 1); }
    void lock() { sem_wait(&semaphore); }
    void unlock() { sem_post(&semaphore); }
};

struct Semaphore {
    std::binary_semaphore semaphore{1};
    void lock() { semaphore.acquire(); }
    void unlock() { semaphore.release(); }
};

struct Atomic {
    std::atomic<int> taken;
    void lock()
    {
        while (taken.exchange(1))
            taken.wait(1);
    }
    void unlock() { taken = 0, taken.notify_one(); }
};

struct Flag {
    std::mutex mutex;
    std::condition_variable freed;
    bool is_busy = false;
    void lock()
    {
        std::unique_lock guard(mutex);
        freed.wait(guard, [this] { return !is_busy; });
        is_busy = true;
    }
    void unlock()
    {
        std::lock_guard guard(mutex);
        is_busy = false;
        freed.notify_one();
    }
};

// No hook sees this one.
struct Stdio {
    void lock() { flockfile(stderr); }
    void unlock() { funlockfile(stderr); }
};

static std::atomic<long> waited_ns, turns;
static std::atomic<bool> is_done;

template <typename Lock> NOINLINE void culprit(Lock &lock)
{
    lock.lock();
    usleep(20000);
    lock.unlock();
    turns++;
}

template <typename Lock> NOINLINE void innocent(Lock &lock)
{
    auto began = std::chrono::steady_clock::now();
    lock.lock();
    waited_ns += (std::chrono::steady_clock::now() - began).count();
    lock.unlock();
    turns++;
}

template <typename Lock> void plot()
{
    static Lock gate;
    std::vector<std::thread> threads;
    for (int i = 0; i < 3; i++)
        threads.emplace_back([] {
            for (; !is_done; usleep(200))
                innocent(gate);
        });
    for (int i = 0; i < 10; i++)
        usleep(5000), culprit(gate);
    is_done = true;
    for (auto &thread : threads)
        thread.join();
    printf("%ld\n", waited_ns.load());
}

// Threads with nothing to do, in four ways.
static void idle()
{
    static sem_t jobs;
    static std::counting_semaphore<> more_jobs{0};
    static std::promise<int> answer;
    sem_init(&jobs, 0, 0);
    std::thread workers[] = {std::thread([] { sem_wait(&jobs); }), std::thread([] { more_jobs.acquire(); }),
                             std::thread([] { answer.get_future().wait(); })};
    std::thread([] {
        usleep(300000);
        sem_post(&jobs), more_jobs.release(), answer.set_value(42);
    }).join();
    for (auto &worker : workers)
        worker.join();
}

int main(int, char **words)
{
    std::map<std::string, void (*)()> plots{{"library", plot<Library>}, {"posix", plot<Posix>}, {"semaphore", plot<Semaphore>},
                                            {"atomic", plot<Atomic>},   {"flag", plot<Flag>},   {"stdio", plot<Stdio>},
                                            {"idle", idle}};
    plots.at(words[1])();
}
