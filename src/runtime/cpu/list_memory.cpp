#include "runtime/cpu/list_memory.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <sys/mman.h>

namespace hemera::lists {

namespace {

/// Asks for huge pages wherever whole ones fit, which spares a large event most of its page faults. A system may
/// decline.
void prefer_huge_pages(void* start, std::size_t bytes) {
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    if (std::align(huge_page, huge_page, start, bytes) != nullptr)
        madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace

void HostArrays::reset(std::size_t arrays, std::size_t kept_bytes) {
    kept_bytes_ = kept_bytes;
    for (Block& block : arrays_) give_back(std::exchange(block, {}));
    arrays_.resize(arrays);
    last_classes_.resize(arrays);
}

/// Blocks start at different lines of a page, so that equal rows of several arrays do not compete for one cache set.
HostArrays::Block HostArrays::take(std::size_t size_class) {
    constexpr std::size_t line = jit::AlignedBuffer::line_size;
    constexpr std::size_t lines_of_page = 64;
    const std::size_t capacity = std::size_t{1} << size_class;
    if (std::vector<Block>& unused = unused_[size_class]; !unused.empty()) {
        Block block = std::move(unused.back());
        unused.pop_back();
        unused_bytes_ -= capacity * sizeof(double);
        return block;
    }
    const std::size_t offset = ++blocks_made_ * 11 % lines_of_page * line;
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): see Block.
    Block block{.memory = std::make_unique_for_overwrite<double[]>(offset + line + capacity), .size_class = size_class};
    void* start = block.memory.get() + offset;
    std::size_t space = line * sizeof(double);
    block.values = static_cast<double*>(std::align(space, 1, start, space));
    prefer_huge_pages(block.values, capacity * sizeof(double));
    return block;
}

void HostArrays::give_back(Block block) {
    const std::size_t bytes = sizeof(double) << block.size_class;
    if (!block.memory || unused_bytes_ + bytes > kept_bytes_) return;
    unused_bytes_ += bytes;
    unused_[block.size_class].push_back(std::move(block));
}

double* HostArrays::reserve(ArrayId array, std::size_t size, std::size_t kept) {
    const auto size_class = static_cast<std::size_t>(std::bit_width(size + padding));
    Block& block = arrays_[array];
    if (size_class > block.size_class) {
        Block greater = take(size_class);
        std::copy_n(block.values, kept, greater.values);
        give_back(std::exchange(block, std::move(greater)));
    }
    return block.values;
}

double* HostArrays::grow(ArrayId array, std::size_t size, std::size_t kept) {
    return reserve(array, std::max(size, (std::size_t{1} << last_classes_[array]) / 2), kept);
}

void HostArrays::finish(ArrayId array, std::size_t size) {
    double* const values = reserve(array, size);
    std::fill_n(values + size, padding, size == 0 ? 0 : double{values[size - 1]});
    arrays_[array].size = size;
    last_classes_[array] = static_cast<std::size_t>(std::bit_width(size + padding));
}

void HostArrays::release(ArrayId array) {
    give_back(std::exchange(arrays_[array], {}));
}

}  // namespace hemera::lists
