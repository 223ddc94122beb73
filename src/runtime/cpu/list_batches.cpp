// Runs the kernel of a step on lists as an ordinary kernel, on a few hundred points at a time that are copied to a
// batch.

#include <algorithm>
#include <numeric>

#include "jit/lists/list_plan.hpp"
#include "runtime/cpu/host_device.hpp"

namespace hemera {

namespace {

using lists::group_size;
using lists::HostLaunch;

constexpr std::size_t list_points_per_batch = 256;

/// Fills in the rows and partners of the points from `first` on.
void number_rows(const HostLaunch& launch, std::size_t first, Batch& batch) {
    double* const rows = batch[lists::row_column];
    double* const partners = batch[lists::partner_column];
    if (launch.pairs == nullptr) return std::iota(rows, rows + batch.size(), static_cast<double>(first));
    for (std::size_t i = 0; i < batch.size(); ++i) {
        const lists::PairGroup& group = launch.pairs[(first + i) / group_size];
        rows[i] = group.row;
        partners[i] = static_cast<double>(group.first_partner + i % group_size);
    }
}

/// Appends the passed lanes of each group, and returns the end of their list.
std::uint8_t* add_passed(std::span<const double> results, std::uint8_t* passed) {
    for (std::size_t start = 0; start < results.size(); start += group_size, ++passed) {
        *passed = 0;
        for (std::size_t i = start; i < std::min(start + group_size, results.size()); ++i)
            *passed |= (results[i] != 0 ? 1U : 0U) << (i - start);
    }
    return passed;
}

}  // namespace

void HostProgram::run_on_lists(const HostLaunch& launch) const {
    thread_local Batch batch;
    batch.bound_tables = launch.tables;
    const auto array_of = [&](std::uint32_t column) {
        return column < lists::first_loaded_column ? nullptr : launch.columns[column - lists::first_loaded_column];
    };
    const std::size_t points_each = launch.pairs != nullptr ? group_size : 1;
    const std::size_t end = launch.end * points_each;
    std::uint8_t* passed = launch.passed;
    for (std::size_t first = launch.first * points_each; first < end; first += list_points_per_batch) {
        batch.reshape(lists::first_loaded_column + launch.columns.size(), std::min(list_points_per_batch, end - first));
        number_rows(launch, first, batch);
        for (const std::uint32_t column : kernel_.input_columns) {
            const double* const array = array_of(column);
            if (array == nullptr) continue;
            const double* const rows =
                batch[lists::is_read_at_partner(column) ? lists::partner_column : lists::row_column];
            if (launch.pairs == nullptr) {
                std::copy_n(array + first, batch.size(), batch[Column(column)]);
            } else {
                std::transform(rows, rows + batch.size(), batch[Column(column)],
                               [&](double row) { return array[static_cast<std::size_t>(row)]; });
            }
        }
        run_every_point(batch, launch.arguments);
        for (const std::uint32_t column : kernel_.output_columns) {
            const std::span<const double> results(batch[Column(column)], batch.size());
            if (double* array = array_of(column)) std::ranges::copy(results, array + first);
            if (passed != nullptr) passed = add_passed(results, passed);
        }
    }
}

}  // namespace hemera
