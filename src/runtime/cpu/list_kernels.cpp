#include "runtime/cpu/list_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "core/support/interrupt.hpp"
#include "runtime/cpu/list_loops.hpp"

namespace hemera::lists {

namespace {

/// A test takes this many groups at a time, whose lists then stay in the level-1 cache.
constexpr std::size_t groups_per_launch = 512;
/// Ranges are converted to integers this many at a time.
constexpr std::size_t ranges_at_once = 256;
constexpr std::size_t most_groups_at_once = 8;
constexpr std::size_t group_capacity = groups_per_launch + most_groups_at_once;

/// For each set of lanes, their numbers in order.
alignas(64) constexpr auto numbers_of_lanes = [] {
    std::array<std::array<std::int32_t, group_size>, 1 << group_size> numbers{};
    for (unsigned lanes = 0; lanes < numbers.size(); ++lanes) {
        for (unsigned left = lanes, i = 0; left != 0; left &= left - 1) numbers[lanes][i++] = std::countr_zero(left);
    }
    return numbers;
}();

/// Cuts the ranges of an Expand into groups.
class GroupLister {
  public:
    GroupLister(Values first, Values end) : first_(first), end_(end) {}

    /// Lists groups until there are enough for a launch, or the ranges are used up. Returns their number.
    std::size_t next(PairGroup* groups) {
        std::size_t count = 0;
        while (count < groups_per_launch && (at_ < size_ || converted_ < first_.size())) {
            if (at_ == size_) convert_ranges();
            count = are_short_ ? add_short(groups, count) : add_long(groups, count);
        }
        return count;
    }

  private:
    HEMERA_FOR_EACH_VECTOR_UNIT void convert_ranges() {
        const std::size_t start = converted_;
        const double* const first = first_.data() + start;
        const double* const end = end_.data() + start;
        size_ = std::min(ranges_at_once, first_.size() - start);
        // This only chooses between two ways to the same groups, so it may wrap around.
        std::uint32_t total = 0;
        for_each_padded(size_, [&](std::size_t i) {
            const std::int32_t partners = std::max(static_cast<std::int32_t>(end[i] - first[i]), 0);
            needed_[i] = (partners + 7) >> 3;
            total += static_cast<std::uint32_t>(needed_[i]);
        });
        for_each_padded(size_, [&](std::size_t i) { starts_[i] = to_whole(first[i]) << 32 | (start + i); });
        are_short_ = total < 2 * size_;
        converted_ += size_;
        at_ = 0;
    }

    /// A range writes `at_once` groups, however many it needs, so that its length causes no mispredicted branch.
    template <std::int32_t at_once>
    [[gnu::always_inline]] std::size_t add(PairGroup* groups, std::size_t count) {
        static_assert(group_size == 8 && std::endian::native == std::endian::little);
        using FourGroups [[gnu::vector_size(32)]] = std::uint64_t;
        constexpr std::uint64_t step = std::uint64_t{group_size} << 32;
        constexpr FourGroups steps{0, step, 2 * step, 3 * step};
        std::size_t at = at_;
        for (const std::size_t size = size_; count < groups_per_launch && at < size;) {
#pragma GCC unroll 2
            for (std::size_t i = 0; i < at_once; i += 4) {
                const FourGroups four = starts_[at] + (steps + i * step);
                std::memcpy(groups + count + i, &four, sizeof four);
            }
            if (needed_[at] > at_once) [[unlikely]] {
                count += at_once;
                needed_[at] -= at_once;
                starts_[at] += at_once * step;
            } else {
                count += static_cast<std::uint32_t>(needed_[at++]);
            }
        }
        at_ = at;
        return count;
    }
    HEMERA_FOR_EACH_VECTOR_UNIT std::size_t add_short(PairGroup* groups, std::size_t count) {
        return add<4>(groups, count);
    }
    HEMERA_FOR_EACH_VECTOR_UNIT std::size_t add_long(PairGroup* groups, std::size_t count) {
        return add<most_groups_at_once>(groups, count);
    }

    Values first_;
    Values end_;
    std::size_t converted_ = 0;
    /// The converted ranges from `at_` up to `size_` are still to be listed. These hold the next PairGroup of each, and
    /// the number of groups that it still needs.
    std::array<std::uint64_t, ranges_at_once> starts_{};
    std::array<std::int32_t, ranges_at_once> needed_{};
    std::size_t at_ = 0;
    std::size_t size_ = 0;
    bool are_short_ = true;
};

/// Writes the numbers of those lanes of a group that have passed and lie before `end`, and returns how many they are.
/// It always writes a whole group, which takes no branch.
[[gnu::always_inline]] inline std::size_t write_lanes(std::uint32_t lanes, std::int32_t first, std::int32_t end,
                                                      std::int32_t* numbers) {
    const std::uint32_t kept = lanes & ((1U << std::min<std::uint32_t>(end - first, group_size)) - 1);
    for (std::size_t i = 0; i < group_size; ++i) numbers[i] = first + numbers_of_lanes[kept][i];
    return static_cast<std::size_t>(std::popcount(kept));
}

/// The points of a launch that have passed. Whole numbers take half the stores that doubles would.
struct PassedPoints {
    static constexpr std::size_t capacity = (group_capacity + padding) * group_size;

    std::array<std::int32_t, capacity> rows;
    std::array<std::int32_t, capacity> partners;
};

HEMERA_FOR_EACH_VECTOR_UNIT std::size_t list_rows(std::span<const PassedGroup> passed, std::size_t end,
                                                  PassedPoints& points) {
    std::size_t count = 0;
    for (const PassedGroup group : passed) {
        count += write_lanes(group.lanes, static_cast<std::int32_t>(group.place), static_cast<std::int32_t>(end),
                             &points.rows[count]);
    }
    return count;
}

HEMERA_FOR_EACH_VECTOR_UNIT std::size_t list_pairs(std::span<const PassedGroup> passed, const PairGroup* groups,
                                                   Values end, PassedPoints& points) {
    std::size_t count = 0;
    for (const PassedGroup group : passed) {
        const auto row = static_cast<std::int32_t>(groups[group.place].row);
        for (std::size_t i = 0; i < group_size; ++i) points.rows[count + i] = row;
        count += write_lanes(group.lanes, static_cast<std::int32_t>(groups[group.place].first_partner),
                             static_cast<std::int32_t>(end[row]), &points.partners[count]);
    }
    return count;
}

}  // namespace

HostLaunch HostKernels::bound(const KernelCall& call, const Recipe& recipe, const ListSizes& sizes) {
    program_ = &static_cast<const HostProgram&>(recipe.programs[call.kernel]->on(device_));
    tables_.clear();
    for (const std::optional<ArrayId>& array : call.tables) {
        tables_.push_back(array ? Values(arrays_[*array].data(), arrays_[*array].size() + padding)
                                : Values(*program_->kernel().tables[tables_.size()]));
    }
    columns_.clear();
    for (const ArrayId array : call.loaded) columns_.push_back(arrays_[array].data());
    // A test's result has no array.
    if (program_->kernel().use != jit::KernelUse::values_of_rows) columns_.push_back(nullptr);
    arguments_.clear();
    for (const ListId list : call.sizes) arguments_.push_back(static_cast<double>(sizes[list]));
    return {.tables = tables_, .columns = columns_, .arguments = arguments_};
}

void HostKernels::map(const Map& map, const Recipe& recipe, const ListSizes& sizes) {
    HostLaunch launch = bound(map.call, recipe, sizes);
    launch.end = sizes[map.list];
    for (const std::optional<ArrayId>& array : map.results)
        columns_.push_back(array ? arrays_.reserve(*array, launch.end) : nullptr);
    launch.columns = columns_;
    program_->run_on_lists(launch);
}

void HostKernels::append(ArrayId array, std::size_t size, std::span<const std::int32_t> rows) {
    widen(rows, arrays_.grow(array, size + rows.size(), size) + size);
}

std::size_t HostKernels::choose(const Choose& choose, const Recipe& recipe, const ListSizes& sizes, std::size_t room) {
    std::array<PassedGroup, groups_per_launch + 1> passed;
    PassedPoints points;
    HostLaunch launch = bound(choose.test, recipe, sizes);
    launch.passed = passed.data();
    std::size_t chosen = 0;
    for (; launch.first < sizes[choose.list] && chosen <= room; launch.first = launch.end) {
        launch.end = std::min(launch.first + groups_per_launch * group_size, sizes[choose.list]);
        const std::size_t count = list_rows({passed.data(), program_->run_on_lists(launch)}, launch.end, points);
        append(choose.source, std::exchange(chosen, chosen + count), {points.rows.data(), count});
    }
    return chosen;
}

std::size_t HostKernels::expand(const Expand& expand, const Recipe& recipe, const ListSizes& sizes, std::size_t room) {
    constexpr std::size_t launches_between_interrupts = 1 << 12;
    std::array<PassedGroup, group_capacity> passed;
    std::array<PairGroup, group_capacity> groups;
    PassedPoints points;
    HostLaunch launch = bound(expand.test, recipe, sizes);
    launch.pairs = groups.data();
    launch.passed = passed.data();
    GroupLister lister(arrays_[expand.first], arrays_[expand.end]);
    std::size_t pairs = 0;
    for (std::size_t launches = 1; pairs <= room; ++launches) {
        if (launches % launches_between_interrupts == 0) throw_if_interrupted();
        launch.end = lister.next(groups.data());
        if (launch.end == 0) break;
        const std::size_t count =
            list_pairs({passed.data(), program_->run_on_lists(launch)}, groups.data(), arrays_[expand.end], points);
        append(expand.source, pairs, {points.rows.data(), count});
        append(expand.partner, pairs, {points.partners.data(), count});
        pairs += count;
    }
    return pairs;
}

}  // namespace hemera::lists
