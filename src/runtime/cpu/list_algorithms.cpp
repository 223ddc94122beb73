#include "runtime/cpu/list_algorithms.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace hemera::lists {

namespace {

using Four [[gnu::vector_size(32)]] = double;
using FourMasks [[gnu::vector_size(32)]] = std::int64_t;

/// Each tree of the forest `parents` has its first row as its root.
void unite(std::int32_t* parents, std::int32_t one, std::int32_t other) {
    while (parents[one] != one) one = parents[one] = parents[parents[one]];
    while (parents[other] != other) other = parents[other] = parents[parents[other]];
    parents[std::max(one, other)] = std::min(one, other);
}

double start_of(Reduce::Operation operation) {
    if (operation == Reduce::Operation::least) return INFINITY;
    return operation == Reduce::Operation::greatest ? -INFINITY : 0;
}

void combine_one(std::span<const std::int32_t> groups, const HostAlgorithms::Term& term) {
    double* const results = term.results.data();
    const auto with = [&](const auto& combine) {
        for (std::size_t i = 0; i < groups.size(); ++i)
            results[groups[i]] = combine(results[groups[i]], term.values[i]);
    };
    fill_padded(term.results, start_of(term.operation));
    switch (term.operation) {
        case Reduce::Operation::count: return with([](double total, double /*value*/) { return total + 1; });
        case Reduce::Operation::sum: return with(std::plus());
        case Reduce::Operation::least: return with([](double a, double b) { return b < a ? b : a; });
        case Reduce::Operation::greatest: return with([](double a, double b) { return b > a ? b : a; });
    }
}

[[gnu::always_inline]] inline void transpose(std::array<Four, 4>& rows) {
    const Four even_01 = __builtin_shufflevector(rows[0], rows[1], 0, 4, 2, 6);
    const Four odd_01 = __builtin_shufflevector(rows[0], rows[1], 1, 5, 3, 7);
    const Four even_23 = __builtin_shufflevector(rows[2], rows[3], 0, 4, 2, 6);
    const Four odd_23 = __builtin_shufflevector(rows[2], rows[3], 1, 5, 3, 7);
    rows[0] = __builtin_shufflevector(even_01, even_23, 0, 1, 4, 5);
    rows[1] = __builtin_shufflevector(odd_01, odd_23, 0, 1, 4, 5);
    rows[2] = __builtin_shufflevector(even_01, even_23, 2, 3, 6, 7);
    rows[3] = __builtin_shufflevector(odd_01, odd_23, 2, 3, 6, 7);
}

/// Combines two to four terms that are no counts at once, as the lanes of one vector for each group. The least value
/// is the negative of the greatest negative. `combined` has room for the groups and their padding.
HEMERA_FOR_EACH_VECTOR_UNIT void combine_four(std::span<const std::int32_t> groups,
                                              std::span<const HostAlgorithms::Term> terms, double* storage) {
    auto* const combined = reinterpret_cast<Four*>(storage);
    const std::size_t size = terms[0].results.size();
    std::array<const double*, 4> values{};
    std::array<double*, 4> results{};
    Four signs{};
    Four starts{};
    FourMasks is_sum{};
    for (std::size_t k = 0; k < 4; ++k) {
        const HostAlgorithms::Term& term = terms[std::min(k, terms.size() - 1)];
        values[k] = term.values.data();
        results[k] = term.results.data();
        signs[k] = term.operation == Reduce::Operation::least ? -1 : 1;
        starts[k] = signs[k] * start_of(term.operation);
        is_sum[k] = term.operation == Reduce::Operation::sum ? -1 : 0;
    }
    for (std::size_t group = 0; group < size + 4; ++group) combined[group] = starts;
    std::array<Four, 4> square{};
    for (std::size_t first = 0; first < groups.size(); first += 4) {
#pragma GCC unroll 4
        for (std::size_t k = 0; k < 4; ++k) std::memcpy(&square[k], values[k] + first, sizeof(Four));
        transpose(square);
#pragma GCC unroll 4
        for (std::size_t i = 0; i < 4; ++i) {
            Four& total = combined[first + i < groups.size() ? static_cast<std::size_t>(groups[first + i]) : size];
            const Four value = square[i] * signs;
            const Four greatest = value > total ? value : total;
            total = is_sum < 0 ? total + value : greatest;
        }
    }
    for (std::size_t first = 0; first < size; first += 4) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < 4; ++i) square[i] = combined[first + i] * signs;
        transpose(square);
#pragma GCC unroll 4
        for (std::size_t k = 0; k < 4; ++k) std::memcpy(results[k] + first, &square[k], sizeof(Four));
    }
}

/// Searches the keys from `start` on for a group of queries, side by side and without branches.
[[gnu::always_inline]] inline void bisect(Values keys, std::size_t start, std::size_t count, const double* queries,
                                          double* found) {
    constexpr std::size_t at_once = 8;
    for (std::size_t first = 0; first < padding; first += at_once) {
        std::array<std::size_t, at_once> places{};
        places.fill(start);
        for (std::size_t left = count; left > 1; left -= left / 2) {
#pragma GCC unroll 8
            for (std::size_t i = 0; i < at_once; ++i)
                places[i] += left / 2 & -static_cast<std::size_t>(keys[places[i] + left / 2] < queries[first + i]);
        }
#pragma GCC unroll 8
        for (std::size_t i = 0; i < at_once; ++i)
            found[first + i] = from_whole(places[i] + (keys[places[i]] < queries[first + i] ? 1 : 0));
    }
}

}  // namespace

HEMERA_FOR_EACH_VECTOR_UNIT void narrow(Values values, std::int32_t* whole) {
    const double* const from = values.data();
    for_each_padded(values.size(), [=](std::size_t i) { whole[i] = static_cast<std::int32_t>(from[i]); });
}

HEMERA_FOR_EACH_VECTOR_UNIT void widen(std::span<const std::int32_t> whole, double* values) {
    const std::int32_t* const from = whole.data();
    for_each_padded(whole.size(), [=](std::size_t i) { values[i] = from[i]; });
}

HEMERA_FOR_EACH_VECTOR_UNIT void fill_padded(std::span<double> values, double value) {
    double* const to = values.data();
    for_each_padded(values.size(), [=](std::size_t i) { to[i] = value; });
}

/// Queries mostly come in ascending order. So a group of them needs only the keys that follow the last group's. If
/// those are few, vectors compare each of them with all queries.
HEMERA_FOR_EACH_VECTOR_UNIT void search(Values keys, Values queries, double* found) {
    constexpr std::size_t keys_at_once = 8;
    constexpr std::size_t most_keys_compared = 48;
    if (keys.empty()) return fill_padded({found, queries.size()}, 0);
    const std::size_t size = keys.size();
    const double* const key = keys.data();
    std::size_t start = 0;
    for (std::size_t first = 0; first < queries.size(); first += padding) {
        const double* const query = queries.data() + first;
        std::array<Four, padding / 4> wanted{};
        std::memcpy(&wanted, query, sizeof wanted);
        const double before = start == 0 ? -INFINITY : key[start - 1];
        const double last = query[padding - 1];
        FourMasks outside{};
#pragma GCC unroll 4
        for (const Four& four : wanted) outside |= (four <= before) | (four > last);
        if ((outside[0] | outside[1] | outside[2] | outside[3]) != 0) {
            bisect(keys, 0, size, query, found + first);
        } else if (std::size_t count = most_keys_compared; start + count < size && key[start + count] < last) {
            while (start + count < size && key[start + count] < last) count *= 4;
            bisect(keys, start, std::min(count, size - start), query, found + first);
        } else {
            std::array<FourMasks, padding / 4> below{};
            for (std::size_t next = start; next < size && key[next] < last; next += keys_at_once) {
#pragma GCC unroll 32
                for (std::size_t i = 0; i < keys_at_once * below.size(); ++i)
                    below[i % below.size()] -= key[next + i / below.size()] < wanted[i % below.size()];
            }
#pragma GCC unroll 4
            for (std::size_t i = 0; i < below.size(); ++i) {
                const auto shifted = static_cast<double>(start) + whole_number_shift;
                const Four place =
                    reinterpret_cast<Four>(below[i] + std::bit_cast<std::int64_t>(shifted)) - whole_number_shift;
                const Four clamped = place < static_cast<double>(size) ? place : static_cast<double>(size);
                std::memcpy(found + first + 4 * i, &clamped, sizeof clamped);
            }
        }
        start = static_cast<std::size_t>(static_cast<std::int64_t>(found[first + padding - 1]));
    }
}

std::span<std::int32_t> HostAlgorithms::whole_numbers_of(Values values) {
    const std::span<std::int32_t> whole = at_least(rows_, values.size());
    narrow(values, whole.data());
    return whole;
}

/// The first neighbours that point backwards form a forest, which takes no branches. Only the other edges need a union.
void HostAlgorithms::components(const std::vector<Values>& neighbours, double* labels) {
    const auto size = static_cast<std::int32_t>(neighbours[0].size());
    std::int32_t* const parents = at_least(parents_, neighbours[0].size()).data();
    for (const Values& edges : neighbours) {
        const std::int32_t* const others = whole_numbers_of(edges).data();
        if (&edges == neighbours.data()) {
            bool points_forwards = false;
            for (std::int32_t row = 0; row < size; ++row) {
                points_forwards |= others[row] > row;
                parents[row] = row;
                parents[row] = parents[std::min(row, others[row])];
            }
            if (!points_forwards) continue;
        }
        for (std::int32_t row = 0; row < size; ++row) {
            if (parents[row] != parents[others[row]]) unite(parents, row, others[row]);
        }
    }
    for (std::int32_t row = 0; row < size; ++row) parents[row] = parents[parents[row]];
    widen({parents, neighbours[0].size()}, labels);
}

void HostAlgorithms::reduce(Values groups, std::span<const Term> terms) {
    const std::span<const std::int32_t> rows = whole_numbers_of(groups);
    while (!terms.empty()) {
        const std::size_t size = terms[0].results.size();
        const std::span<const Term> next = terms.first(std::min<std::size_t>(terms.size(), 4));
        const bool is_combined = next.size() > 1 && rows.size() > size &&
                                 std::ranges::count(next, Reduce::Operation::count, &Term::operation) == 0;
        if (is_combined) {
            combined_.reserve(4 * (size + padding));
            combine_four(rows, next, combined_.data());
        } else {
            combine_one(rows, terms[0]);
        }
        terms = terms.subspan(is_combined ? next.size() : 1);
    }
}

}  // namespace hemera::lists
