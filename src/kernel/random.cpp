#include "kernel/random.hpp"

#include "kernel/subroutine.hpp"

namespace hemera::kernel {

namespace {
constexpr std::uint64_t low_half = 0xffffffff;
}  // namespace

std::array<Integer, 4> philox(std::array<Integer, 4> counter, std::array<Integer, 2> key) {
    // The high halves hold rubbish on the way: wide_multiply ignores them, and they are cleared at the end.
    for (int round = 0; round < 10; ++round) {
        const Integer first = wide_multiply(counter[0], integer(0xD2511F53));
        const Integer second = wide_multiply(counter[2], integer(0xCD9E8D57));
        counter = {(second >> 32) ^ counter[1] ^ key[0], second, (first >> 32) ^ counter[3] ^ key[1], first};
        key = {key[0] + integer(0x9E3779B9), key[1] + integer(0xBB67AE85)};
    }
    for (Integer& word : counter) word = word & integer(low_half);
    return counter;
}

std::vector<double> random_arguments(std::uint64_t seed, std::uint32_t phase) {
    return {static_cast<double>(seed & low_half), static_cast<double>(seed >> 32), static_cast<double>(phase)};
}

std::vector<Real> uniform_numbers(Real item, Real point, std::size_t count, Sequence sequence) {
    Subroutine four_numbers([](Inputs in) {
        const std::array key{to_integer(argument(0)), to_integer(argument(1))};
        const std::array counter{to_integer(in[0]), in[2].is(0) ? integer(0) : to_integer(in[2]),
                                 to_integer(argument(2)), to_integer(in[1])};
        Reals block;
        for (const Integer word : philox(counter, key)) block.push_back(to_real(word) * 0x1p-32 + 0x1p-33);
        return block;
    });
    Reals numbers;
    for (int block = sequence == Sequence::sampling ? 1 : 1 << 30; numbers.size() < count; ++block)
        extend(numbers, four_numbers({point, parameter(block), item}));
    numbers.resize(count);
    return numbers;
}

}  // namespace hemera::kernel
