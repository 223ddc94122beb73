// Writes a plan on lists (list_plan.hpp) from traced functions of rows. This keeps the pairs of points that lie close:
//
//     ListTracer plan;
//     const Input points = plan.input(1);
//     const Array x = points.arrays[0];
//     const auto ranges = plan.map(points.list, [&](Real row) { return Range{row + 1, plan.size_of(points.list)}; });
//     const Pairs close = plan.expand(ranges, [&](Real row, Real partner) {
//         return equal(points.part[row], points.part[partner]) && abs(x[row] - x[partner]) < 0.1;
//     });
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "jit/ir/traced_values.hpp"
#include "jit/lists/constants.hpp"
#include "jit/lists/list_plan.hpp"

namespace hemera::lists {

/// One number for each row of a list, as kernels read it.
struct Array {
    ListId list;
    ArrayId id;
    /// An empty table that stands for the array in kernels.
    jit::Table table;

    /// The row must be valid for every point, even where a select() discards the result.
    Real operator[](Real row) const { return jit::look_up(table, row); }
};

/// A traced value (traced_values.hpp) for each row of a list, with one array for each of its numbers.
template <class Value>
struct Arrays {
    ListId list;
    std::vector<Array> arrays;
    /// The lists of this value have the lengths that those of every row have. Its numbers do not matter.
    Value shape{};

    /// Reads a row. Only the numbers that are used cost anything.
    Value operator[](Real row) const {
        Value value = shape;
        auto array = arrays.begin();
        jit::refill(value, [&] { return (*array++)[row]; });
        return value;
    }
    /// The array of one member, as in `hits.field(&Hit::z)`.
    template <class Member>
    const Array& field(Member member) const {
        return arrays[static_cast<std::size_t>(std::invoke(member, places()).constant())];
    }
    /// The arrays of a member that has several numbers.
    template <class Part, class Whole>
    Arrays<Part> part(Part Whole::* member) const {
        Arrays<Part> taken{list, {}, shape.*member};
        for (const Real place : jit::flatten(places().*member).numbers)
            taken.arrays.push_back(arrays[static_cast<std::size_t>(place.constant())]);
        return taken;
    }
    /// A value whose numbers are the places of their arrays.
    Value places() const {
        Value value = shape;
        double place = 0;
        jit::refill(value, [&] { return Real(place++); });
        return value;
    }
};

struct Input {
    ListId list;
    Array part;
    std::vector<Array> arrays;
};

/// A list whose rows each stem from a row of another, which `source` names.
struct Subset {
    ListId list;
    Array source;
};

struct Sorted {
    ListId list;
    Array source;
    Array keys;
};

struct Pairs {
    ListId list;
    Array source;
    Array partner;
};

/// The rows from `first` up to `end`, which is left out.
struct Range {
    Real first;
    Real end;
};

/// For each row of a list, the row of the list `target` that it belongs to.
struct Groups {
    Array rows;
    ListId target;
    /// A promise that `rows` is in ascending order, which spares a GPU a sort.
    bool is_ordered = false;
};

/// A finished plan, and the kernels that a device must load for it.
struct TracedPlan {
    std::shared_ptr<const Plan> plan;
    std::vector<jit::Kernel> kernels;
};

/// Each function adds the step of its name, which list_plan.hpp defines. A function of rows is traced at once.
class ListTracer {
  public:
    /// Names the steps that follow.
    void stage(const std::string& name);
    Input input(std::size_t arrays);
    /// All arrays must belong to the list of `part`, which must be in ascending order.
    void output(const Array& part, const std::vector<Array>& arrays);

    /// The number of rows of a list. It may be called inside a function of rows, for up to jit::most_arguments lists.
    Real size_of(ListId list);

    /// Stores body(row) for each row. Returns an Array if that is a Real, and Arrays otherwise.
    template <class Body>
    auto map(ListId list, const Body& body) {
        return stored<std::invoke_result_t<Body, Real>>(list, {}, {}, [&] { return body(row_column.read()); });
    }

    struct Arithmetic {
        bool is_single_precision = false;
        /// As for jit::trace().
        std::size_t inline_limit = std::numeric_limits<std::size_t>::max();
    };
    /// Stores body(value) for the value of each row. In single precision the body can read no arrays or constants.
    template <class Value, class Body>
    auto apply(const Arrays<Value>& values, const Arithmetic& arithmetic, const Body& body) {
        return stored<std::invoke_result_t<Body, Value>>(values.list, values.arrays, arithmetic, [&] {
            return body(loaded_value(values.shape, first_loaded_column, 1));
        });
    }

    Subset choose(ListId list, const std::function<Mask(Real row)>& test);
    /// A CPU also runs the test on up to 7 partners beyond a range, and discards the result. So the test may use a
    /// partner only to read arrays and constants at that row, and through those any others.
    Pairs expand(const Arrays<Range>& ranges, const std::function<Mask(Real row, Real partner)>& test);
    /// Runs test(value of the row, value of the partner) in single precision, which doubles the lanes of a CPU's
    /// vector. The test can read no other arrays, and no constants or sizes.
    template <class Own, class Other, class Test>
    Pairs expand_in_floats(const Arrays<Range>& ranges, const Arrays<Own>& rows, const Arrays<Other>& partners,
                           const Test& test) {
        return expand_loaded(ranges, rows.arrays, partners.arrays, [&] {
            const Own own = loaded_value(rows.shape, first_loaded_column + row_column.index(), 2);
            return test(own, loaded_value(partners.shape, first_loaded_column + partner_column.index(), 2));
        });
    }
    Sorted sort(const Array& keys);
    Array search(const Array& keys, const Array& queries);
    Array prefix_sum(const Array& values);
    Array components(const std::vector<Array>& neighbours);

    /// Successive reductions over the same groups share one step.
    Array count(const Groups& groups) { return reduce(groups, Reduce::Operation::count, groups.rows); }
    Array sum(const Groups& groups, const Array& values) { return reduce(groups, Reduce::Operation::sum, values); }
    Array least(const Groups& groups, const Array& values) { return reduce(groups, Reduce::Operation::least, values); }
    Array greatest(const Groups& groups, const Array& values) {
        return reduce(groups, Reduce::Operation::greatest, values);
    }

    /// There must be at least one piece, and all must have the same shape.
    template <class Value>
    Arrays<Value> join(const std::vector<Arrays<Value>>& pieces) {
        std::vector<std::vector<Array>> arrays;
        arrays.reserve(pieces.size());
        for (const Arrays<Value>& piece : pieces) arrays.push_back(piece.arrays);
        std::vector<Array> joined = join_arrays(arrays);
        const ListId list = joined[0].list;
        return {list, std::move(joined), pieces[0].shape};
    }
    ListId multiply(ListId list, std::size_t rows_each);

    /// Drops all that no output needs.
    TracedPlan finish() &&;

  private:
    /// Fills a value from the columns `first`, `first` + `step`, and so on.
    template <class Value>
    static Value loaded_value(Value value, std::size_t first, std::size_t step) {
        jit::refill(value, [&] { return Column(std::exchange(first, first + step)).read(); });
        return value;
    }

    template <class Value, class Body>
    auto stored(ListId list, const std::vector<Array>& loaded, const Arithmetic& arithmetic, const Body& body) {
        std::optional<Value> shape;
        std::vector<Array> arrays =
            map_numbers(list, loaded, arithmetic, [&] { return jit::flatten(shape.emplace(body())).numbers; });
        if constexpr (std::is_same_v<Value, Real>) {
            return Array(arrays[0]);
        } else {
            return Arrays<Value>{list, std::move(arrays), std::move(shape).value()};
        }
    }

    std::vector<Array> map_numbers(ListId list, const std::vector<Array>& loaded, const Arithmetic& arithmetic,
                                   const std::function<Reals()>& body);
    KernelCall traced_call(jit::KernelUse use, const std::vector<Array>& loaded, const Arithmetic& arithmetic,
                           const std::function<Reals()>& body);
    Pairs expand_loaded(const Arrays<Range>& ranges, const std::vector<Array>& of_rows,
                        const std::vector<Array>& of_partners, const std::function<Mask()>& test);
    Pairs add_expand(const Arrays<Range>& ranges, KernelCall test);
    Array reduce(const Groups& groups, Reduce::Operation operation, const Array& values);
    std::vector<Array> join_arrays(const std::vector<std::vector<Array>>& pieces);
    ListId new_list() { return ListId(plan_.lists++); }
    Array new_array(ListId list);
    template <class Work>
    void add_step(Work work, ListId list) {
        if (plan_.stages.empty()) stage("all");
        plan_.steps.push_back({.work = std::move(work), .list = list, .stage = stage_});
    }

    Plan plan_;
    std::vector<jit::Kernel> kernels_;
    std::map<jit::Table, ArrayId> array_of_table_;
    std::size_t stage_ = 0;
    /// The lists whose sizes the kernel that is being traced has asked for.
    std::vector<ListId> sizes_;
};

}  // namespace hemera::lists
