// Describes a computation on lists whose lengths depend on the data, in the form that every back end takes.
//
// A *list* is a number of rows, such as the hits of some events. An *array* holds one double for each row of one list,
// and is written once. Whole numbers, and so the rows of other lists, are doubles too. A *plan* is a fixed series of
// steps. Each makes new arrays, and some make a new list for them. list_tracer.hpp writes plans.
//
// A device may join the inputs of several sweeps. The list `parts` has one row for each of them, and each input and
// output says to which part a row belongs. A plan must keep the parts apart, which it does by leading every sort key
// with the part. No step depends on timing, and all kernels are exact, so every device gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/support/index.hpp"
#include "jit/ir/kernel.hpp"

namespace hemera::lists {

using ListId = Index<struct ListTag>;
using ArrayId = Index<struct ArrayTag>;

/// The list with one row for each sweep of a launch.
constexpr ListId parts{0};

/// The columns of a step's kernel. The first holds the row that the kernel works on, and the second its partner in a
/// test of pairs. The loaded arrays follow them, and then the results.
constexpr Column row_column{0};
constexpr Column partner_column{1};
constexpr std::size_t first_loaded_column = 2;

/// In a test of pairs, the loaded arrays are read at the row and at the partner in turn.
constexpr bool is_read_at_partner(std::size_t column) {
    return column % 2 == partner_column.index();
}

/// A table of constants ends with this many copies of its last entry, so that a CPU can read whole vectors.
constexpr std::size_t padding = 16;

/// One of the plan's kernels, with the arrays that it reads. It reads an array only below its size. The exception is an
/// empty array, whose row 0 reads as 0.
struct KernelCall {
    std::size_t kernel;
    /// For each of the kernel's tables, the array that takes its place. A table of constants has no array.
    std::vector<std::optional<ArrayId>> tables{};
    /// The arrays that the kernel reads as columns.
    std::vector<ArrayId> loaded{};
    /// The kernel's launch arguments are the sizes of these lists.
    std::vector<ListId> sizes{};

    Column result_column(std::size_t result) const { return Column(first_loaded_column + loaded.size() + result); }
};

/// Computes values for each row of a list. A result that nothing needs has no array.
struct Map {
    ListId list;
    KernelCall call;
    std::vector<std::optional<ArrayId>> results;
};

/// Lists, in order, the rows of `list` for which the kernel's only result is not zero.
struct Choose {
    ListId list;
    KernelCall test;
    ArrayId source;
};

/// Lists the pairs of a row of `list` and a partner from `first` up to `end`, which is left out, for which the kernel's
/// only result is not zero. They are in the order of their rows, and then of their partners. A range may be empty or
/// reversed, and then has no partners.
struct Expand {
    ListId list;
    ArrayId first;
    ArrayId end;
    KernelCall test;
    ArrayId source;
    ArrayId partner;
};

/// Lists the rows in ascending order of their keys, which are whole numbers in [0, 2^52). Equal keys keep their order.
struct Sort {
    ArrayId keys;
    ArrayId source;
    ArrayId sorted_keys;
};

/// Finds for each query the number of `keys` below it. The keys must be in ascending order.
struct Search {
    ArrayId keys;
    ArrayId queries;
    ArrayId found;
};

/// Adds up, for each row, the values of the rows before it. They are whole numbers, whose total is below 2^53.
struct PrefixSum {
    ArrayId values;
    ArrayId sums;
};

/// Finds the connected components of a graph whose nodes are the rows of a list. Each of the arrays `neighbours` joins
/// a row to another one, or to itself. A row's label is the first row of its component.
struct Components {
    std::vector<ArrayId> neighbours;
    ArrayId labels;
};

/// Combines the values of all rows that name the same row of another list in `groups`. They are combined one by one in
/// the order of their rows, starting from 0 for a sum, +infinity for the least and -infinity for the greatest.
struct Reduce {
    enum class Operation : std::uint8_t { count, sum, least, greatest };
    struct Term {
        Operation operation;
        /// A count does not read this.
        ArrayId values;
        ArrayId result;
    };

    ArrayId groups;
    /// Whether `groups` is known to be in ascending order, so that each group is one segment of rows.
    bool is_ordered;
    std::vector<Term> terms;
};

/// Lists the rows of several lists, one after the other. `pieces[i][k]` is the part of `joined[k]` from `lists[i]`.
struct Join {
    std::vector<ListId> lists;
    std::vector<std::vector<ArrayId>> pieces;
    std::vector<ArrayId> joined;
};

/// Makes a list of `rows_each` rows for each row of another, and no arrays.
struct Multiply {
    ListId list;
    std::size_t rows_each;
};

struct Step {
    std::variant<Map, Choose, Expand, Sort, Search, PrefixSum, Components, Reduce, Join, Multiply> work;
    /// The list of the arrays that the step makes. It is new after a Choose, Expand, Sort, Join or Multiply.
    ListId list;
    /// The step's place in Plan::stages.
    std::size_t stage = 0;
    /// The arrays that the step makes, and those that nothing needs once it has run.
    std::vector<ArrayId> made{};
    std::vector<ArrayId> released{};
};

/// A list that the sweeps bring or get back, with the arrays in the order of their ListValues.
struct Exchange {
    ListId list;
    /// The part of each row. The device fills this in for an input. In an output it must be in ascending order.
    ArrayId part;
    std::vector<ArrayId> arrays;
};

struct Plan {
    std::size_t lists = 1;
    /// The list of each array.
    std::vector<ListId> list_of{};
    std::vector<Exchange> inputs{};
    std::vector<Step> steps{};
    std::vector<Exchange> outputs{};
    /// The names of groups of steps, for messages and timings.
    std::vector<std::string> stages{};
};

}  // namespace hemera::lists
