// Prints the kernels of a plan on lists (jit/lists/list_plan.hpp) for a GPU, with one thread for each row. All calls
// are inlined, and the workspace is private to the thread. The source must be compiled without fusing any operations.
//
// Every kernel takes these arguments:
//
//   u32 rows
//   double argument0, ...          `most_arguments` launch arguments
//   double* nowhere                the array that stands for each result that is not to be stored
//   double* bundle, u32 stride     the arrays for which the arguments have no room, `stride` doubles apart
//
// A test of pairs is launched twice, first to count the pairs and then to list them. It goes on with:
//
//   double* firsts, double* ends   the range of each row
//   double* counts                 gets the number of each row's pairs, and later gives the place of the first of them
//   u64* outcomes                  remembers which of each row's first 64 partners have passed, so they are tested once
//   u32* tally, u32 room           The counting stops early if it finds more than `room` pairs, and the counts then add
//                                  up to more than that. `tally` must start at zero
//   u32 is_listing
//   double* sources, double* partners
//
// The arrays of list_slots() come last, as far as ListLimits::arrays allows. The rest lie in the bundle.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "jit/ir/kernel.hpp"
#include "jit/printers/gpu_dialect.hpp"

namespace hemera::jit {

/// One array that a kernel reads or writes.
struct ListSlot {
    enum class Kind : std::uint8_t { parameters, table, loaded, result };

    Kind kind;
    /// The number of the table or of the column.
    std::size_t number = 0;
};

/// The arrays of a kernel, in the order of its arguments. A test of rows stores 1 or 0, and one of pairs has no result.
std::vector<ListSlot> list_slots(const Kernel& kernel);

struct ListLimits {
    /// The threads of a block.
    std::size_t threads;
    /// The most slots that are passed as arguments of their own.
    std::size_t arrays;
};

/// The source of many kernels. Starting a compiler costs more than a small kernel does, so they share a few files.
struct ListSources {
    struct File {
        std::string text;
        std::vector<std::string> names{};
    };
    struct Place {
        std::size_t file;
        /// The kernel's place among the file's names.
        std::size_t kernel;
    };

    std::vector<File> files;
    /// Where each kernel is. Those that differ only in their arrays and parameters have the same place.
    std::vector<Place> places;
};

ListSources list_sources(const GpuDialect& dialect, std::span<const Kernel> kernels, const ListLimits& limits);

}  // namespace hemera::jit
