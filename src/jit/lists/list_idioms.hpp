// Short series of steps that many plans on lists need.
#pragma once

#include "jit/lists/list_tracer.hpp"

namespace hemera::lists {

/// The number of each row.
inline Array row_numbers(ListTracer& plan, ListId list) {
    return plan.map(list, [](Real row) { return row; });
}

/// Copies to each row of a list the values of the row that it names.
template <class Values>
auto taken(ListTracer& plan, const Values& values, const Array& rows) {
    return plan.map(rows.list, [&](Real row) { return values[rows[row]]; });
}

/// Adds up each number of the values over the rows of each group.
template <class Value>
Arrays<Value> summed(ListTracer& plan, const Groups& groups, const Arrays<Value>& values) {
    Arrays<Value> sums{groups.target, {}, values.shape};
    for (const Array& array : values.arrays) sums.arrays.push_back(plan.sum(groups, array));
    return sums;
}

inline Arrays<Range> ranges_between(const Array& first, const Array& end) {
    return {first.list, {first, end}};
}

/// For each row of `owners`, the rows that name it in `owner`, which must be in ascending order.
inline Arrays<Range> rows_of_each(ListTracer& plan, ListId owners, const Array& owner) {
    const Array first = plan.search(owner, row_numbers(plan, owners));
    return ranges_between(first, plan.map(owners, [&](Real row) {
        const Real last = plan.size_of(owners) - 1;
        return select(row < last, first[min(row + 1, last)], plan.size_of(owner.list));
    }));
}

/// For each range of owners, the rows that name one of them in `owner`, which must be in ascending order.
inline Arrays<Range> rows_of_ranges(ListTracer& plan, const Arrays<Range>& owners, const Array& owner) {
    const Array first = plan.search(owner, owners.field(&Range::first));
    return ranges_between(first, plan.search(owner, owners.field(&Range::end)));
}

/// For each row of `parent`, its row in a subset of it. That is -infinity if the subset lacks it.
inline Array places_in(ListTracer& plan, const Subset& subset, ListId parent) {
    return plan.greatest({subset.source, parent, /*is_ordered=*/true}, row_numbers(plan, subset.list));
}

}  // namespace hemera::lists
