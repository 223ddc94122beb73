// Reproducible random numbers for decisions on the host. Kernels use the generator in jit/ir/random.hpp instead.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

namespace hemera {

/// Scrambles the bits of a number by one step of SplitMix64 (Steele, Lea and Flood, OOPSLA 2014).
constexpr std::uint64_t split_mix(std::uint64_t x) {
    x += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
}

/// The random numbers of one work item. They depend only on the seed, the purpose and the item's number, and so not on
/// the thread or rank that does the item.
class ItemRandom {
  public:
    /// Each purpose has a sequence of its own. Add new ones at the end, since the values enter the seeds.
    enum class Purpose : std::uint8_t {
        sharing_out,
        shuffling,
        labelling,
        smearing,
        weighing,
        toys,
        decaying,
        lifetimes,
        simulating
    };

    ItemRandom(std::uint64_t seed, Purpose purpose, std::uint64_t item)
        : engine_(split_mix(split_mix(split_mix(seed) + static_cast<std::uint64_t>(purpose)) + item)) {}

    /// Returns a number that is uniform in (0, 1), and is never 0 or 1.
    double operator()() { return (static_cast<double>(engine_() >> 12) + 0.5) * 0x1p-52; }
    /// Returns one of the integers from 0 to count - 1, each with the same probability.
    std::size_t below(std::size_t count) { return static_cast<std::size_t>((*this)() * static_cast<double>(count)); }

  private:
    std::mt19937_64 engine_;
};

}  // namespace hemera
