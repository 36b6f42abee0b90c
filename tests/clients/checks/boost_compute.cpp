// Boost.Compute's algorithms agree with the C++ library's.
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/container/vector.hpp>

#include <algorithm>
#include <numeric>
#include <random>

namespace compute = boost::compute;

int main() {
    std::vector<unsigned> expected(100000), got(expected.size());
    std::generate(expected.begin(), expected.end(), std::mt19937(1));
    compute::vector<unsigned> data(expected);

    unsigned sum = 0;
    compute::sort(data.begin(), data.end());
    compute::reduce(data.begin(), data.end(), &sum);
    compute::inclusive_scan(data.begin(), data.end(), data.begin());
    compute::copy(data.begin(), data.end(), got.begin());

    std::sort(expected.begin(), expected.end());
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
    return got != expected || sum != expected.back();
}
