// Reads the events of a sample into memory, in the order in which the likelihood's kernel loads them.
#pragma once

#include "jobs/fit/exact_sum.hpp"
#include "jobs/fit/sample_model.hpp"
#include "jobs/fit/weight_statuses.hpp"

namespace hemera {

struct Binning;

/// The events that a pass takes. The subsample is the first 1/32 of each block, and gives a large fit a cheap start.
/// event_summary.hpp explains the summary. A sample that has no subsample or no summary gives all its events.
enum class EventSet : std::uint8_t { all, subsample, summary };

/// The numbers of a file's entries that were kept, and that were left out for each reason.
struct EntryCounts {
    std::uint64_t kept = 0;
    /// The entries that fail `select` or have the weight 0.
    std::uint64_t unselected = 0;
    std::uint64_t out_of_range = 0;
    /// The entries to which `weigh` gave no matrix-element weight.
    std::uint64_t unweighed = 0;
    /// The number of kept events that are also in the subsample.
    std::uint64_t in_subsample = 0;

    /// The sums of |w| and of w^2 over the kept events.
    ExactSum weights{};
    ExactSum squares{};

    /// The number of kept events whose weight is no whole number.
    std::uint64_t fractional_weights = 0;

    /// If the table comes from `weigh`, these count the statuses of the kept events and of the unweighed ones.
    StatusCounts kept_statuses{};
    StatusCounts unweighed_statuses{};

    EntryCounts& operator+=(const EntryCounts& other);
    static auto fields(auto& self) {
        return std::tie(self.kept, self.unselected, self.out_of_range, self.unweighed, self.in_subsample, self.weights,
                        self.squares, self.fractional_weights, self.kept_statuses, self.unweighed_statuses);
    }
};

/// One rank's share of a sample's events. Each event has the model's columns, and then its weight if there is one.
/// In a binned sample, the bins take the place of the events, with the columns of a BinRow.
class SampleData {
  public:
    /// Events are stored in groups of this many, which fill a SIMD vector. A group holds its first column, then its
    /// second, and so on. The last group of a block is padded with copies of the last event.
    static constexpr std::size_t group = 8;
    /// A block holds the events that are kept out of this many entries. The blocks are dealt to the ranks in turn.
    static constexpr std::size_t entries_per_block = 16384;

    struct Block {
        /// The index in table() of the block's first value.
        std::size_t start;
        std::size_t events;

        /// The number of events, counted from the block's start, that belong to the set.
        std::size_t events_in(EventSet event_set) const {
            return event_set == EventSet::subsample ? (events + 31) / 32 : events;
        }
    };

    SampleData(std::size_t columns, std::uint64_t expected_events);
    /// Reads the blocks of the table that fall to the rank `rank` out of `ranks`.
    SampleData(const SampleModel& model, TableReader& table, std::size_t rank, std::size_t ranks,
               bool keeps_entries = false);

    /// Appends a block with the given rows of each column. The rows must be in rising order.
    void add_block(const std::vector<const Numbers*>& columns, const std::vector<std::uint32_t>& rows);
    /// Removes all events. The table keeps its identity, so kernels that were traced with it go on to read new ones.
    void clear();
    /// Replaces all events in that way by these, each of which has a number for each column.
    void assign(const std::vector<const Numbers*>& events);
    void assign(const Matrix& events);

    jit::Table table() const { return values_; }
    std::size_t columns() const { return columns_; }
    double at(const Block& block, std::size_t event, std::size_t column) const {
        return (*values_)[block.start + (event / group * columns_ + column) * group + event % group];
    }
    Matrix rows() const { return examples(SIZE_MAX); }
    /// Returns about `most` events that are spread over the sample, with at least one from each block.
    std::vector<Numbers> examples(std::size_t most) const;

    std::vector<Block> blocks;
    EntryCounts entry_counts;
    /// It is null unless the sample is binned.
    std::shared_ptr<const Binning> binning;
    /// With `keeps_entries`, the number of each event's entry in the table, and the number of all its entries.
    std::vector<std::uint64_t> entries;
    std::uint64_t entries_read = 0;

  private:
    std::size_t columns_;
    std::shared_ptr<Numbers> values_ = std::make_shared<Numbers>();
};

}  // namespace hemera
