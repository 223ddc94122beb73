#include "runtime/cpu/list_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <map>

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

/// Lists the points of a launch that have passed. It takes two passes, so that no store's address waits for a long
/// chain.
class PassedPoints {
  public:
    /// The kernel writes its bytes here.
    std::uint8_t* lanes() { return lanes_.data(); }
    std::span<const std::int32_t> rows() const { return {rows_.data(), size_}; }
    std::span<const std::int32_t> partners() const { return {partners_.data(), size_}; }

    HEMERA_FOR_EACH_VECTOR_UNIT void list_rows(std::size_t first, std::size_t end) {
        std::size_t size = 0;
        for_each_passed((end - first + group_size - 1) / group_size, [&](std::size_t group) {
            size += write_lanes(lanes_[group], static_cast<std::int32_t>(first + group * group_size), &rows_[size]);
        });
        while (size > 0 && rows_[size - 1] >= static_cast<std::int32_t>(end)) --size;
        size_ = size;
    }

    HEMERA_FOR_EACH_VECTOR_UNIT void list_pairs(std::span<const PairGroup> groups, Values end) {
        std::size_t count = 0;
        for_each_passed(groups.size(), [&](std::size_t place) {
            const PairGroup group = groups[place];
            const auto left =
                static_cast<std::uint32_t>(static_cast<std::int32_t>(end[group.row])) - group.first_partner;
            kept_groups_[count] = group;
            kept_lanes_[count++] = lanes_[place] & ((1U << std::min<std::uint32_t>(left, group_size)) - 1);
        });
        std::size_t size = 0;
        for (std::size_t k = 0; k < count; ++k) {
            const PairGroup group = kept_groups_[k];
            const std::uint32_t lanes = kept_lanes_[k];
            for (std::size_t i = 0; i < group_size; ++i) rows_[size + i] = static_cast<std::int32_t>(group.row);
            size += write_lanes(lanes, static_cast<std::int32_t>(group.first_partner), &partners_[size]);
        }
        size_ = size;
    }

  private:
    static constexpr std::size_t word_bits = 64;

    template <class Visit>
    [[gnu::always_inline]] void for_each_passed(std::size_t groups, const Visit& visit) {
        std::fill_n(lanes_.begin() + static_cast<std::ptrdiff_t>(groups), word_bits, 0);
        for (std::size_t first = 0; first < groups; first += word_bits) {
            std::uint64_t passed = 0;
#pragma GCC unroll 8
            for (std::size_t i = 0; i < word_bits; i += 8) passed |= non_zero_bytes(&lanes_[first + i]) << i;
            for (; passed != 0; passed &= passed - 1) visit(first + static_cast<std::size_t>(std::countr_zero(passed)));
        }
    }

    /// Bit i of the result says whether byte i is not zero. The sum sets each such byte's top bit, and the product
    /// gathers those.
    static std::uint64_t non_zero_bytes(const std::uint8_t* eight) {
        constexpr std::uint64_t low_bits = 0x7f7f7f7f7f7f7f7f;
        std::uint64_t bytes = 0;
        std::memcpy(&bytes, eight, sizeof bytes);
        return ((((bytes & low_bits) + low_bits) | bytes) & ~low_bits) * 0x0002040810204081 >> 56;
    }

    /// Writes the numbers of the lanes, and returns how many they are. It fills a whole group, which takes no branch.
    [[gnu::always_inline]] static std::size_t write_lanes(std::uint32_t lanes, std::int32_t first,
                                                          std::int32_t* numbers) {
        for (std::size_t i = 0; i < group_size; ++i) numbers[i] = first + numbers_of_lanes[lanes][i];
        return static_cast<std::size_t>(std::popcount(lanes));
    }

    std::array<std::uint8_t, group_capacity + word_bits> lanes_;
    std::array<PairGroup, group_capacity> kept_groups_;
    std::array<std::uint32_t, group_capacity> kept_lanes_;
    /// Whole numbers take half the stores that doubles would.
    std::array<std::int32_t, (group_capacity + padding) * group_size> rows_;
    std::array<std::int32_t, (group_capacity + padding) * group_size> partners_;
    std::size_t size_ = 0;
};

HEMERA_FOR_EACH_VECTOR_UNIT void round_to_floats(const double* values, std::size_t size, float* floats) {
    for_each_padded(size, [=](std::size_t i) { floats[i] = static_cast<float>(values[i]); });
}

}  // namespace

std::span<const float* const> HostKernels::rounded(const std::vector<ArrayId>& loaded) {
    std::map<ArrayId, std::size_t> starts;
    std::size_t size = 0;
    for (const std::uint32_t column : program_->kernel().input_columns) {
        const ArrayId array = loaded[column - first_loaded_column];
        if (starts.try_emplace(array, size).second) size += arrays_[array].size() + 2 * padding;
    }
    float* const floats = at_least(floats_, size).data();
    for (const auto& [array, start] : starts)
        round_to_floats(arrays_[array].data(), arrays_[array].size(), floats + start);
    rounded_columns_.clear();
    for (const ArrayId array : loaded) rounded_columns_.push_back(floats + starts[array]);
    return rounded_columns_;
}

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
    PassedPoints points;
    HostLaunch launch = bound(choose.test, recipe, sizes);
    launch.passed = points.lanes();
    std::size_t chosen = 0;
    for (; launch.first < sizes[choose.list] && chosen <= room; launch.first = launch.end) {
        launch.end = std::min(launch.first + groups_per_launch * group_size, sizes[choose.list]);
        program_->run_on_lists(launch);
        points.list_rows(launch.first, launch.end);
        append(choose.source, chosen, points.rows());
        chosen += points.rows().size();
    }
    return chosen;
}

std::size_t HostKernels::expand(const Expand& expand, const Recipe& recipe, const ListSizes& sizes, std::size_t room) {
    constexpr std::size_t launches_between_interrupts = 1 << 12;
    std::array<PairGroup, group_capacity> groups;
    PassedPoints points;
    HostLaunch launch = bound(expand.test, recipe, sizes);
    launch.pairs = groups.data();
    if (program_->kernel().is_single_precision) launch.rounded_columns = rounded(expand.test.loaded);
    launch.passed = points.lanes();
    GroupLister lister(arrays_[expand.first], arrays_[expand.end]);
    std::size_t pairs = 0;
    for (std::size_t launches = 1; pairs <= room; ++launches) {
        if (launches % launches_between_interrupts == 0) throw_if_interrupted();
        launch.end = lister.next(groups.data());
        if (launch.end == 0) break;
        program_->run_on_lists(launch);
        points.list_pairs({groups.data(), launch.end}, arrays_[expand.end]);
        append(expand.source, pairs, points.rows());
        append(expand.partner, pairs, points.partners());
        pairs += points.rows().size();
    }
    return pairs;
}

}  // namespace hemera::lists
