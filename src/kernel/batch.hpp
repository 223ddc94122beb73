#pragma once

#include <cstddef>
#include <vector>

#include "kernel/four_vector.hpp"

namespace hemera::kernel {

/// Doubles on a cache-line boundary, which suits the widest vectors too.
class AlignedBuffer {
  public:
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

/// Columns of equal length in one buffer, with room to fill out the last vector of each.
class Batch {
  public:
    Batch() = default;
    Batch(std::size_t columns, std::size_t size) { reshape(columns, size); }

    /// The values are unspecified afterwards.
    void reshape(std::size_t columns, std::size_t size) {
        // An odd number of cache lines a column spreads the columns over the cache's sets.
        stride_ = (((size + AlignedBuffer::line_size - 1) / AlignedBuffer::line_size) | 1U) * AlignedBuffer::line_size;
        size_ = size;
        buffer_.reserve(columns * stride_);
    }

    /// Drops the points whose value in `flag_column` is zero from the first `columns` columns.
    void compact(std::size_t flag_column, std::size_t columns) {
        std::vector<std::size_t> kept;
        for (std::size_t point = 0; point < size_; ++point) {
            if ((*this)[flag_column][point] != 0) kept.push_back(point);
        }
        for (std::size_t column = 0; column < columns && kept.size() < size_; ++column) {
            double* values = (*this)[column];
            for (std::size_t i = 0; i < kept.size(); ++i) values[i] = values[kept[i]];
        }
        size_ = kept.size();
    }

    std::size_t size() const { return size_; }
    std::size_t stride() const { return stride_; }
    double* operator[](std::size_t column) { return buffer_.data() + column * stride_; }
    const double* operator[](std::size_t column) const { return buffer_.data() + column * stride_; }

    FourVector<double> momentum(std::size_t column, std::size_t point) const {
        const Batch& self = *this;
        return {self[column][point], self[column + 1][point], self[column + 2][point], self[column + 3][point]};
    }
    void set_momentum(std::size_t column, std::size_t point, const FourVector<double>& momentum) {
        for (const double component : momentum.components()) (*this)[column++][point] = component;
    }

  private:
    AlignedBuffer buffer_;
    std::size_t stride_ = 0;
    std::size_t size_ = 0;
};

}  // namespace hemera::kernel

namespace hemera {
using kernel::Batch;
}
