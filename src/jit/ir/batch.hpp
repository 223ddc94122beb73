// Holds the numbers of many points in host memory, as a structure of arrays that kernels read and write.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "jit/ir/column.hpp"

namespace hemera::jit {

/// An array of doubles that starts on a cache-line boundary, as the widest vector instructions prefer.
class AlignedBuffer {
  public:
    /// The number of doubles in a cache line.
    static constexpr std::size_t line_size = 8;

    void reserve(std::size_t size) {
        if (size > lines_.size() * line_size) lines_.resize((size + line_size - 1) / line_size);
    }
    double* data() { return reinterpret_cast<double*>(lines_.data()); }
    const double* data() const { return reinterpret_cast<const double*>(lines_.data()); }

  private:
    struct alignas(line_size * sizeof(double)) Line {
        std::array<double, line_size> values;
    };
    std::vector<Line> lines_;
};

/// A table with one column for each quantity and one entry for each point. Each column is padded, so that a kernel may
/// process a whole last vector even if only some of its points exist.
class Batch {
  public:
    /// The most points that a SIMD vector holds. AVX-512 holds this many in single precision.
    static constexpr std::size_t widest_vector = 16;

    Batch() = default;
    Batch(std::size_t columns, std::size_t size) { reshape(columns, size); }

    /// Changes the numbers of columns and points. The values are unspecified afterwards.
    void reshape(std::size_t columns, std::size_t size) {
        // Each column takes an odd number of cache lines, which spreads the columns over the cache's sets.
        stride_ = (size + widest_vector - 1) / widest_vector * widest_vector + AlignedBuffer::line_size;
        size_ = size;
        columns_ = columns;
        buffer_.reserve(columns * stride_);
    }

    /// The number of points.
    std::size_t size() const { return size_; }
    std::size_t columns() const { return columns_; }
    /// The distance between the starts of two neighbouring columns, in doubles.
    std::size_t stride() const { return stride_; }
    double* operator[](Column column) { return buffer_.data() + start_of(column); }
    const double* operator[](Column column) const { return buffer_.data() + start_of(column); }
    /// The first value of the first column. The others follow at steps of stride().
    double* data() { return buffer_.data(); }
    const double* data() const { return buffer_.data(); }

    /// The numbers that a kernel finds when it gathers from `launch_table`.
    std::span<const double> table{};
    /// If this is not empty, it holds the numbers of each of the kernel's tables, in place of the kernel's own.
    std::span<const std::span<const double>> bound_tables{};

  private:
    std::size_t start_of(Column column) const {
        HEMERA_EXPECT(column.index() < columns_);
        return column.index() * stride_;
    }

    AlignedBuffer buffer_;
    std::size_t stride_ = 0;
    std::size_t size_ = 0;
    std::size_t columns_ = 0;
};

}  // namespace hemera::jit

namespace hemera {
using jit::Batch;
}
