// Templates, lambdas, local classes and cold paths, for comparing symbolizers.
#include <algorithm>
#include <stdexcept>
#include <vector>

namespace {
struct Order {
    explicit Order(int quantity) : quantity(quantity) {}
    bool operator<(const Order &other) const { return quantity < other.quantity; }
    int quantity;
};

int checked(int quantity)
{
    if (quantity > 1000)
        throw std::length_error("too many");
    return quantity;
}
}

int main(int argc, char **)
{
    struct Counter {
        __attribute__((noinline)) int next() { return checked(++count * 7 % 13); }
        int count;
    } counter{argc};
    std::vector<Order> orders;
    for (int i = 0; i < 20 * argc; i++)
        orders.emplace_back(counter.next());
    std::sort(orders.begin(), orders.end());
    auto is_large = [&](const Order &order) __attribute__((noinline)) { return checked(order.quantity) > argc; };
    return std::count_if(orders.begin(), orders.end(), is_large) == 0;
}
