// Enqueues the steps of a plan on lists (jit/lists/list_plan.hpp) that run no traced kernel. No result depends on
// timing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "jit/lists/list_plan.hpp"
#include "runtime/gpu/caching_allocator.hpp"
#include "runtime/gpu/list_primitives_source.hpp"

namespace hemera::gpu {

constexpr std::size_t blocks_for(std::size_t rows, std::size_t rows_per_block) {
    return (rows + rows_per_block - 1) / rows_per_block;
}

/// Doubles in the device's memory.
struct DeviceArray {
    Memory memory;
    std::size_t rows = 0;
};

/// What a sort needs to know about its keys, as the device writes it.
struct KeySurvey {
    /// The bits in which any two keys differ.
    std::uint64_t differing_bits;
    std::uint64_t is_unsorted;

    std::uint64_t bits_to_sort() const { return is_unsorted != 0 ? differing_bits : 0; }
};

/// A stream, and where its work takes memory from.
struct ListStream {
    Stream& stream;
    CachingAllocator& memory;
    std::shared_ptr<const StreamProgress> progress;
};

/// The functions take scratch memory, and so may throw OutOfMemory. They launch nothing for an empty list.
class ListPrimitives {
  public:
    struct Copy {
        Memory from;
        Memory to;
    };
    struct Stretch {
        std::size_t rows;
        std::size_t from_row = 0;
        std::size_t to_row = 0;
    };
    struct Term {
        lists::Reduce::Operation operation;
        Memory values;
        Memory results;
    };

    /// The module holds list_primitives_source() for blocks of that many threads.
    ListPrimitives(const Module& module, std::size_t threads, ListStream target);

    Stream& stream() const { return target_.stream; }
    /// Returns room for that many doubles. It may be dropped as soon as its last use has been enqueued.
    Buffer take(std::size_t rows) const { return target_.memory.take(rows * sizeof(double), target_.progress); }

    /// Writes first, first + step, and so on.
    void fill(const DeviceArray& values, double first, double step) const;
    /// Copies the same stretch of several arrays.
    void copy(std::span<const Copy> arrays, const Stretch& stretch) const;
    /// Writes each row's part, given the number of rows up to the end of each part.
    void number_parts(const DeviceArray& ends, const DeviceArray& part) const;
    /// `sums` may be the values' own memory. `total` gets the sum of all values, of which there must be some.
    void prefix_sum(const DeviceArray& values, const Memory& sums, const Memory& total) const;
    /// Lists the rows whose flag is 1, given the prefix sums of the flags.
    void list_flagged(const DeviceArray& flags, const Memory& places, const Memory& source) const;
    /// Writes a KeySurvey.
    void survey(const DeviceArray& keys, const Memory& survey) const;
    /// Sorts stably. It suffices that `bits` has those in which the keys differ, or none if they are in order.
    void sort(const DeviceArray& keys, std::uint64_t bits, const Memory& source, const Memory& sorted_keys) const;
    void search(const DeviceArray& keys, const DeviceArray& queries, const Memory& found) const;
    void components(std::span<const Memory> neighbours, const DeviceArray& labels) const;
    /// Each of `groups` is below `count`, which is the number of rows of each result.
    void reduce(const DeviceArray& groups, bool is_ordered, std::size_t count, std::span<const Term> terms) const;

  private:
    void launch(ListKernel kernel, std::size_t threads, const std::vector<Argument>& arguments) const;
    std::size_t tiles_of(std::size_t rows) const;

    const Module& module_;
    std::size_t threads_;
    ListStream target_;
};

}  // namespace hemera::gpu
