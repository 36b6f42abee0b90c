//: options -cl-std=CLC++2021

template <typename T, int N> struct Sum {
    T terms[N];
    T operator()() const {
        T total = 0;
        for (T term : terms)
            total += term;
        return total;
    }
};

struct Base {
    int value;
    Base(int given) : value(given * given) {}
    ~Base() {}
};
struct Counter : Base {
    using Base::Base;
};

// Constructors run once, in order, before any kernel.
global Counter first(3);
global Counter second(first.value + 1);

struct Scope {
    int &target;
    ~Scope() { target += 1000; }
};

kernel void classes(global int *out) {
    int i = get_global_id(0), extra = 0;
    auto scaled = [&](auto x) { return x * i; };
    { Scope scope{extra}; }
    out[i] = Sum<int, 3>{{scaled(2), first.value, second.value}}() + extra + max(i, 1);
}
//: launch classes 21
//: int out[N] = 0 -> 2 * i + 9 + 100 + 1000 + max(i, 1)
