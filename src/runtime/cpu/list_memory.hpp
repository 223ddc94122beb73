// Holds the arrays of a plan on lists in host memory, and uses their memory again while it is still in the cache.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "jit/lists/list_plan.hpp"

namespace hemera::lists {

class HostArrays {
  public:
    /// Forgets all arrays. At most `kept_bytes` of unused memory are kept for later ones.
    void reset(std::size_t arrays, std::size_t kept_bytes);

    /// Returns room for at least that many values and their padding. It keeps the first `kept` values of the array.
    double* reserve(ArrayId array, std::size_t size, std::size_t kept = 0);
    /// Does the same for an array whose final size is not yet known.
    double* grow(ArrayId array, std::size_t size, std::size_t kept);
    /// Sets the size of an array that has been written, and fills its padding with its last value, or with 0.
    void finish(ArrayId array, std::size_t size);
    void release(ArrayId array);

    std::span<double> operator[](ArrayId array) const { return {arrays_[array].values, arrays_[array].size}; }

  private:
    struct Block {
        // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would write to all of the memory, and so occupy it.
        std::unique_ptr<double[]> memory;
        double* values = nullptr;
        /// The block has room for 2^size_class values.
        std::size_t size_class = 0;
        std::size_t size = 0;
    };

    Block take(std::size_t size_class);
    void give_back(Block block);

    std::vector<Block> arrays_;
    /// The size class that each array had last time. A growing array starts with it, which spares most copies.
    std::vector<std::size_t> last_classes_;
    /// The unused blocks of each size class, with the one that was used last at the end.
    std::array<std::vector<Block>, 64> unused_;
    std::size_t unused_bytes_ = 0;
    std::size_t kept_bytes_ = 0;
    std::size_t blocks_made_ = 0;
};

}  // namespace hemera::lists
