// The C++ library's locks, which are never initialised or destroyed, and which wait by the clock calls.
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <shared_mutex>
#include <stdexcept>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

namespace shop {
std::mutex till;
std::recursive_mutex ledger;
std::timed_mutex door;
std::shared_mutex prices;
std::condition_variable bell;

struct Shelf {
    std::mutex lock;
    __attribute__((noinline)) void restock() { std::lock_guard<std::mutex> guard(lock); }
};

__attribute__((noinline)) void serve(int customer)
{
    std::lock_guard<std::mutex> guard(till);
    std::printf("served %d\n", customer);
}

__attribute__((noinline)) void count_cash(std::thread &customer)
{
    std::unique_lock<std::mutex> guard(till);
    customer = std::thread(serve, 1);
    while (__atomic_load_n(&till.native_handle()->__data.__lock, __ATOMIC_ACQUIRE) != 2)
        std::this_thread::sleep_for(1ms);
}
} // namespace shop

int main()
{
    using namespace shop;
    std::thread customer;
    count_cash(customer);
    customer.join();
    try {
        std::lock_guard<std::recursive_mutex> outer(ledger), inner(ledger);
        throw std::runtime_error("unwinding");
    } catch (const std::exception &error) {
        std::puts(error.what());
    }
    {
        std::shared_lock<std::shared_mutex> one(prices), two(prices);
    }
    std::scoped_lock writing(prices);
    std::scoped_lock closed(door);
    std::thread([] { std::printf("%d\n", door.try_lock_for(1ms)); }).join();
    std::mutex local;
    std::unique_lock<std::mutex> guard(local);
    std::printf("%d\n", bell.wait_for(guard, 1ms) == std::cv_status::timeout);
    for (Shelf &shelf : std::vector<Shelf>(1000))
        shelf.restock();
}
